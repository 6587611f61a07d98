// Moving the camera with the mouse, the keys and fingers, and warping the picture while the server is silent.

import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";

import { PHONE, launchChromium } from "./harness/chromium.js";
import { serve } from "./harness/escarp.js";
import { startProxy } from "./harness/proxy.js";
import { CENTER, heightAt, writeSite } from "./harness/site.js";
import { assertNear, visit } from "./harness/visitor.js";

const offset = ([x, y], right, down) => [x + right, y + down];
const distanceToPond = ({ x, y, z }) => Math.hypot(x - CENTER[0], y - CENTER[1], z - heightAt(CENTER[0]));

describe("navigation", () => {
  let browser;
  let server;
  before(async () => ([browser, server] = await Promise.all([launchChromium(), serve(writeSite(), ["site.escarp"])])));
  after(() => Promise.all([browser?.close(), server?.stop()]));

  const open = async (test, device, url = server.url) => (await visit(test, browser, url, device)).waitForPicture();

  it("keeps the grabbed point under the mouse in a drag, an orbit and a zoom", async (test) => {
    const visitor = await open(test);
    const start = await visitor.camera();
    const pixel = offset(visitor.center, 120, 50);
    const panned = await visitor.cameraAfter(() => visitor.drag(visitor.center, pixel));
    assertNear((await visitor.colors()).red.pixel, pixel, 5);
    assertNear([panned.z, panned.heading, panned.pitch], [start.z, 0, -45], 0.2);

    const turned = await visitor.cameraAfter(() => visitor.drag(pixel, offset(pixel, 100, 50), "right"));
    assertNear([turned.heading, turned.pitch], [30, -60], 0.01);
    assertNear(distanceToPond(turned), distanceToPond(panned), 5);
    const small = (await visitor.colors()).red;
    assertNear(small.pixel, pixel, 5);

    await visitor.page.mouse.move(...pixel);
    const zoomed = await visitor.cameraAfter(() => visitor.page.mouse.wheel(0, -200));
    const large = (await visitor.colors()).red;
    assertNear(distanceToPond(zoomed) / distanceToPond(turned), Math.exp(-0.4), 0.01);
    assertNear(large.count / small.count, Math.exp(0.8), 0.2);
    // Perspective enlarges the near half of the pond, which moves the mean of its pixels.
    assertNear(large.pixel, pixel, 10);
  });

  it("moves the picture while the server's answers are held back, to where the server then draws it", async (test) => {
    const proxy = await startProxy(server);
    test.after(proxy.stop);
    const visitor = await open(test, undefined, proxy.url);
    const steep = async () => {
      await visitor.button("Bookmarks").click();
      await visitor.cameraAfter(() => visitor.button("Steep").click());
      await visitor.page.keyboard.press("Escape");
    };
    for (const prepare of [() => {}, steep]) {
      await prepare();
      const still = await visitor.colors();
      proxy.hold();
      await visitor.drag(visitor.center, offset(visitor.center, 60, -20));
      await visitor.drag(visitor.center, offset(visitor.center, 50, 20), "right");
      const warped = await visitor.colors();
      assert.equal(await visitor.page.locator("body").getAttribute("data-picture"), "moving");
      assert.ok(warped.red.pixel[0] > still.red.pixel[0] + 40);
      assert.equal(warped.black.count, 0);
      proxy.release();
      await visitor.waitForPicture();
      const drawn = await visitor.colors();
      assertNear(warped.red.pixel, drawn.red.pixel, 3);
      assertNear(warped.red.count / drawn.red.count, 1, 0.1);
    }
  });

  it("shows no black when the camera turns right round with no new picture", async (test) => {
    const proxy = await startProxy(server);
    test.after(proxy.stop);
    const visitor = await open(test, undefined, proxy.url);
    await visitor.button("Fly").click();
    proxy.hold();
    for (let turn = 0; turn < 3; turn++) {
      await visitor.drag([150, 250], [500, 150]);
      assert.equal((await visitor.colors()).black.count, 0);
    }
    proxy.release();
  });

  it("orbits, flies and walks by the keys", async (test) => {
    const visitor = await open(test);
    const { keyboard, mouse } = visitor.page;
    const start = await visitor.camera();
    const moved = await visitor.cameraAfter(() => visitor.hold("ArrowRight"));
    assert.ok(moved.x > start.x + 1);
    assertNear(moved.y, start.y, 0.5);
    assert.ok((await visitor.cameraAfter(() => visitor.hold("l"))).heading > 1);
    assertNear((await visitor.cameraAfter(() => keyboard.press("n"))).heading, 0, 0.1);

    // A change of mode alone leaves a finished picture finished.
    await visitor.waitForPicture("final");
    const hovering = await visitor.cameraAfter(() => keyboard.press("2"));
    const flown = await visitor.cameraAfter(() => visitor.hold("w"));
    assert.ok(flown.y > hovering.y + 1);
    assertNear(flown.y - hovering.y, hovering.z - flown.z, 1);

    await visitor.cameraAfter(() => keyboard.press("f"));
    await keyboard.press("3");
    const pond = (await visitor.colors()).red.pixel;
    const standing = await visitor.cameraAfter(() => mouse.click(...pond));
    assertNear([standing.x, standing.y], CENTER, 40);
    const walked = await visitor.cameraAfter(() => visitor.hold("d", 30));
    assert.ok(walked.x > standing.x + 0.3);
    for (const { x, z } of [standing, walked]) assertNear(z, heightAt(x) + 1.7, 0.03);
  });

  it("never flies into the ground", async (test) => {
    const [x, y] = CENTER;
    const visitor = await open(test, undefined, `${server.url}#eye=${x},${y},103&angles=90,-20,0&mode=fly`);
    const camera = await visitor.cameraAfter(() => visitor.hold("w", 60));
    assertNear(camera.z, heightAt(camera.x) + 1.5, 0.05);
  });

  it("follows one finger, and zooms, turns and tilts with two", async (test) => {
    const visitor = await open(test, PHONE);
    const pixel = offset(visitor.center, -20, 70);
    const panned = await visitor.cameraAfter(() => visitor.swipe([[visitor.center, pixel]]));
    assertNear((await visitor.colors()).red.pixel, pixel, 6);

    const pair = (from, to) => [1, -1].map((sign) => [from, to].map(([x, y]) => offset(pixel, sign * x, sign * y)));
    const pinched = await visitor.cameraAfter(() => visitor.swipe(pair([40, 0], [80, 0])));
    assertNear(distanceToPond(pinched) / distanceToPond(panned), 0.5, 0.02);
    assertNear((await visitor.cameraAfter(() => visitor.swipe(pair([80, 0], [69.28, 40])))).heading, -30, 1);
    const slide = [-50, 50].map((right) => [offset(pixel, right, 0), offset(pixel, right, -50)]);
    assertNear((await visitor.cameraAfter(() => visitor.swipe(slide))).pitch, -30, 0.5);
  });

  it("walks by a tap and the stick", async (test) => {
    const visitor = await open(test, PHONE);
    await visitor.button("Walk").tap();
    const standing = await visitor.cameraAfter(() => visitor.page.touchscreen.tap(...visitor.center));
    const { x, y, width, height } = await visitor.page.locator("#joystick").boundingBox();
    const stick = [x + width / 2, y + height / 2];
    const push = () => visitor.swipe([[stick, offset(stick, 0, -50)]], () => visitor.waitForFrames(10));
    const walked = await visitor.cameraAfter(push);
    assert.ok(walked.y > standing.y + 0.5);
    assertNear(walked.z, heightAt(walked.x) + 1.7, 0.03);
    assert.ok((await visitor.cameraAfter(() => visitor.swipe([[[300, 250], [200, 250]]]))).heading > 5);
  });
});
