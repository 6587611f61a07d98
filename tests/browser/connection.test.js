// Losing and finding the server, and what the page says when it cannot show the scene.

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import { launchChromium, waitUntil } from "./harness/chromium.js";
import { serve } from "./harness/escarp.js";
import { writeSite } from "./harness/site.js";
import { assertNear, visit } from "./harness/visitor.js";

const TOKEN = "a-token-for-the-tests-0123456789";

describe("connection", () => {
  const folder = writeSite();
  let browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  async function start(test, args = [], options = {}) {
    const server = await serve(folder, ["site.escarp", ...args], options);
    test.after(() => server.stop());
    return server;
  }

  it("returns to a restarted server with the same view and switches, but not with an old token", async (test) => {
    const first = await start(test, ["--token", TOKEN]);
    const visitor = await (await visit(test, browser, first.url)).waitForPicture();
    await visitor.button("Layers").click();
    const camera = await visitor.cameraAfter(() => visitor.page.getByLabel("Field").uncheck());
    assert.equal(await first.stop("SIGTERM"), 0);
    await visitor.waitForNotice("The server is not answering");
    await visitor.drag([450, 250], [520, 250]);
    const warped = await visitor.colors();

    const second = await start(test, ["--token", TOKEN, "--set", "layers.Pond.color=#00ff00"], { port: first.port });
    await visitor.waitForPicture();
    const drawn = await visitor.colors();
    assertNear(drawn.green.pixel, warped.red.pixel, 3);
    assert.deepEqual([drawn.blue.count, (await visitor.camera()).hidden], [0, camera.hidden]);
    assert.ok(await visitor.page.getByRole("alert").isHidden());

    await second.stop();
    await start(test, [], { port: first.port });
    await visitor.waitForNotice("This link is out of date");
    await visitor.page.reload();
    await visitor.page.getByText("out of date").waitFor();
  });

  it("says that the server is full, and enters when someone leaves", async (test) => {
    const server = await start(test, ["--max-browsers", "1"]);
    const first = await (await visit(test, browser, server.url)).waitForPicture("moving");
    const second = await visit(test, browser, server.url);
    await second.waitForNotice("The server is full");
    await first.page.goto("about:blank");
    await second.waitForPicture();
  });

  it("says that the server has no graphics adapter", async (test) => {
    const server = await start(test, [], { env: { ESCARP_RENDERER: "gpu", WGPU_BACKEND: "noop" } });
    await (await visit(test, browser, server.url)).waitForNotice("The server cannot draw");
  });

  it("says that the browser has no WebGL", async (test) => {
    const server = await start(test);
    const limited = await launchChromium(["--disable-webgl2"]);
    const visitor = await visit(test, limited, server.url);
    test.after(() => limited.close());
    await visitor.waitForNotice("This browser cannot show the scene");
  });

  it("draws again after the browser has lost its WebGL context", async (test) => {
    const visitor = await (await visit(test, browser, (await start(test)).url)).waitForPicture("final");
    await visitor.page.locator("#view").evaluate(async (canvas) => {
      const extension = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
      const next = (type) => new Promise((resolve) => canvas.addEventListener(type, () => setTimeout(resolve)));
      await Promise.all([next("webglcontextlost"), extension.loseContext()]);
      await Promise.all([next("webglcontextrestored"), extension.restoreContext()]);
    });
    await waitUntil(async () => (await visitor.colors()).red.count > 1000);
  });

  it("closes a connection that breaks the protocol, and goes on drawing for others", async (test) => {
    const visitor = await (await visit(test, browser, (await start(test)).url)).waitForPicture();
    const view = { type: "view", serial: 1, size: [64, 64], pixel_ratio: 1, hidden: [], is_moving: true };
    const send = (message, count = 1) => visitor.page.evaluate(([text, times]) => new Promise((resolve) => {
      const socket = new WebSocket("v1/view");
      socket.onopen = () => Array.from({ length: times }, () => socket.send(text ?? new Uint8Array(4)));
      socket.onclose = ({ code, reason }) => resolve(`${code} ${reason}`);
    }), [message && JSON.stringify(message), count]);
    assert.match(await send({ type: "open", path: "dem.asc" }), /4000 .* not one of this protocol/);
    assert.match(await send({ ...view, size: [1e5, 1e5] }), /4000 .* out of range/);
    assert.match(await send({ ...view, camera: { eye: [NaN, 0, 0] } }), /4000/);
    assert.match(await send({ type: "ack" }, 5), /4000 .* nothing to acknowledge/);
    assert.match(await send(null), /4000 .* text/);
    assert.match(await send(view, 30_000), /4000 too many/);
    assert.match(await send({ ...view, hidden: ["x".repeat(40_000)] }), /4000|1006/);
    assert.ok((await visitor.cameraAfter(() => visitor.hold("l"))).heading > 0);
  });
});
