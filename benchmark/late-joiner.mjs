// Measures a peer that joins with no files, at 10 Mbit/s and 40 ms: node late-joiner.mjs, from the folder of dem.tif,
// image.tif and roads.shp. ESCARP names the program, and ESCARP_CACHE_DIR may name a cache that has their pyramids.

import { execFile } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { ESCARP, startProgram, temporaryFolder } from "../tests/browser/harness/escarp.js";

const FILES = ["dem.tif", "image.tif", "roads.shp"];
const BYTES_PER_MS = 10e6 / 8 / 1000;
const ROUND_TRIP_MS = 40;
/** A packet that would wait longer than this for the link is dropped, as by a router whose buffer is full. */
const MAX_QUEUE_MS = 250;
/** The headers of IPv4 and UDP. */
const HEADER_BYTES = 28;
const RUNS = 5;
const COPY_SECS = 20;

const report = (name, figures) =>
  console.log(`${name}: ${JSON.stringify(figures, (_, value) => (value.toFixed ? +value.toPrecision(3) : value))}`);
const quantile = (values, fraction) => values.toSorted((a, b) => a - b)[Math.floor(fraction * (values.length - 1))];

/** The environment of a machine that has nothing yet. */
function newMachine(cache = temporaryFolder()) {
  return { ...process.env, HOME: temporaryFolder(), XDG_DATA_HOME: temporaryFolder(), ESCARP_CACHE_DIR: cache };
}

async function bindSocket(port = 0) {
  const socket = createSocket({ type: "udp4", recvBufferSize: 4 << 20 });
  await once(socket.bind(port, "127.0.0.1"), "listening");
  return socket;
}

async function freePort() {
  const socket = await bindSocket();
  const { port } = socket.address();
  await once(socket.close(), "close");
  return port;
}

/** One direction of the link. Its `waitMs` is how long a packet that came now would wait for those before it. */
function newDirection() {
  const packets = [];
  let freeAt = 0;
  const deliverDue = () => {
    while (packets[0]?.arrivesAt <= performance.now()) packets.shift().deliver();
    if (packets.length > 0) setTimeout(deliverDue, packets[0].arrivesAt - performance.now());
  };
  const direction = {
    bytes: 0,
    waitMs: () => Math.max(freeAt - performance.now(), 0),
    send(packet, deliver) {
      if (direction.waitMs() > MAX_QUEUE_MS) return;
      direction.bytes += packet.length + HEADER_BYTES;
      freeAt = Math.max(freeAt, performance.now()) + (packet.length + HEADER_BYTES) / BYTES_PER_MS;
      if (packets.push({ arrivesAt: freeAt + ROUND_TRIP_MS / 2, deliver }) === 1) deliverDue();
    },
  };
  return direction;
}

/** Passes the packets of one joiner from `port` to the owner's, and back. */
async function startLink(port, ownerPort) {
  const [front, back] = [await bindSocket(port), await bindSocket()];
  const [up, down] = [newDirection(), newDirection()];
  let joinerPort;
  front.on("message", (packet, sender) => {
    joinerPort = sender.port;
    up.send(packet, () => back.send(packet, ownerPort, "127.0.0.1"));
  });
  back.on("message", (packet) => down.send(packet, () => front.send(packet, joinerPort, "127.0.0.1")));
  const waitsMs = [];
  const sampler = setInterval(() => waitsMs.push(down.waitMs()), 7);
  const stop = async () => {
    clearInterval(sampler);
    [front, back].forEach((socket) => socket.removeAllListeners("message"));
    await sleep(MAX_QUEUE_MS + 2 * ROUND_TRIP_MS);
    await Promise.all([front, back].map((socket) => once(socket.close(), "close")));
  };
  return { down, waitsMs, stop };
}

async function share(args, port, env) {
  const { child, stop } = startProgram(ESCARP, ["share", ...args, "--listen", `127.0.0.1:${port}`, "--json"], { env });
  for await (const line of createInterface({ input: child.stdout })) return { ...JSON.parse(line), stop };
  throw new Error("escarp share ended before it was ready");
}

// The owner starts again on another port, so that its first invitation leads to the slow link alone.
const ownersMachine = newMachine(process.env.ESCARP_CACHE_DIR);
await promisify(execFile)(ESCARP, ["prepare", "dem.tif", "image.tif"], { env: ownersMachine });
const [linkPort, ownerPort] = [await freePort(), await freePort()];
const first = await share(FILES.map((name) => join(process.cwd(), name)), linkPort, ownersMachine);
await first.stop("SIGTERM");
const owner = await share([first.invitation], ownerPort, ownersMachine);

const runs = [];
while (runs.length < Number(process.env.RUNS ?? RUNS)) {
  const link = await startLink(linkPort, ownerPort);
  const args = ["bench", first.view_only_invitation, "--frames", "1", "--json"];
  const figures = JSON.parse((await promisify(execFile)(ESCARP, args, { env: newMachine() })).stdout);
  const { first_picture_s, loaded_s, jump_loaded_s } = figures;
  const busyWaitsMs = link.waitsMs.filter((waitMs) => waitMs > 0);
  const [wait_ms, wait_95_ms] = [0.5, 0.95].map((fraction) => quantile(busyWaitsMs, fraction));
  runs.push({ first_picture_s, loaded_s, jump_loaded_s, mb: link.down.bytes / 1e6, wait_ms, wait_95_ms });
  await link.stop();
}
const median = (key) => quantile(runs.map((figures) => figures[key]), 0.5);
report("the first joiner", runs[0]);
report("a joiner, median", Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(key)])));

const link = await startLink(linkPort, ownerPort);
const copier = await share([first.view_only_invitation], 0, newMachine());
await sleep(COPY_SECS * 500);
const [bytesBefore, samplesBefore] = [link.down.bytes, link.waitsMs.length];
await sleep(COPY_SECS * 1000);
const waitsMs = link.waitsMs.slice(samplesBefore);
report("the background copy", {
  mbit_per_s: ((link.down.bytes - bytesBefore) * 8) / 1e6 / COPY_SECS,
  wait_ms: quantile(waitsMs, 0.5),
  wait_95_ms: quantile(waitsMs, 0.95),
});
await copier.stop();
await link.stop();
await owner.stop();
