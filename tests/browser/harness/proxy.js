// A TCP proxy on the loopback address that acts as a slow link, and can hold the server's answers back.

import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Data crosses the link in packets of this size. */
const PACKET_BYTES = 1460;

/**
 * Forwards to `server.port`. All connections share the rate, in each direction. A new connection first waits one round
 * trip, as TCP's handshake does. Returns the `url` through the proxy, `bytesFromServer`, `hold`, `release`, `cut`
 * and `stop`.
 */
export async function startProxy(server, { roundTripMs = 0, bitsPerSec = Infinity } = {}) {
  const sockets = new Set();
  let released = Promise.resolve();
  let release = () => {};
  let bytesFromServer = 0;

  const createDirection = (gate) => {
    let idleFromMs = 0;
    return (from, to, earliestMs) => {
      let delivered = Promise.resolve();
      const deliver = (byteCount, action) => {
        idleFromMs = Math.max(idleFromMs, performance.now()) + (8000 * byteCount) / bitsPerSec;
        const arrivalMs = Math.max(idleFromMs, earliestMs) + roundTripMs / 2;
        const arrive = () => {
          const waitMs = arrivalMs - performance.now();
          return waitMs > 0 && new Promise((resolve) => setTimeout(resolve, waitMs));
        };
        delivered = delivered.then(arrive).then(gate).then(action);
      };
      from.on("data", (data) => {
        for (let start = 0; start < data.length; start += PACKET_BYTES) {
          const packet = data.subarray(start, start + PACKET_BYTES);
          deliver(packet.length, () => to.write(packet));
        }
      });
      from.on("close", () => deliver(0, () => to.end()));
    };
  };
  const up = createDirection(() => {});
  const down = createDirection(() => released);

  const listener = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: "127.0.0.1", port: server.port, noDelay: true });
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    up(client, upstream, performance.now() + roundTripMs);
    down(upstream, client, 0);
    upstream.on("data", (data) => (bytesFromServer += data.length));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    url: Object.assign(new URL(server.url), { port: listener.address().port }).href,
    bytesFromServer: () => bytesFromServer,
    hold: () => (released = new Promise((resolve) => (release = resolve))),
    release: () => release(),
    cut,
    stop: () => {
      listener.close();
      cut();
    },
  };
}
