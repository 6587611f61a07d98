// One visitor's page, seen only as a user sees it: through its controls, its pixels and its URL.

import assert from "node:assert/strict";

import { DESKTOP, PATIENCE_MS, waitUntil } from "./chromium.js";

/** Opens `url` in a browser context of its own, which is closed when the test ends. An error on the page fails it. */
export async function visit(test, browser, url, device = DESKTOP) {
  const context = await browser.newContext({ reducedMotion: "reduce", ...device });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("console", (message) => /Content Security Policy|WebGL:/.test(message.text()) && errors.push(message.text()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  return new Visitor(page, await context.newCDPSession(page));
}

class Visitor {
  #devTools;

  constructor(page, devTools) {
    this.page = page;
    this.#devTools = devTools;
    const { width, height } = page.viewportSize();
    this.center = [width / 2, height / 2];
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Waits until the current view has a picture of this stage or a later one, and is in the URL. */
  async waitForPicture(stage = "sharp") {
    const stages = ["moving", "sharp", "final"];
    const wanted = stages.slice(stages.indexOf(stage));
    await this.page.evaluate(() => new Promise(requestAnimationFrame));
    await this.page.waitForFunction((all) => all.includes(document.body.dataset.picture) && location.hash, wanted);
    return this;
  }

  waitForNotice(text) {
    return this.page.getByRole("alert").getByText(text).waitFor();
  }

  /** The view in the page's URL. */
  async camera() {
    const fields = new URLSearchParams(await this.page.evaluate(() => location.hash.slice(1)));
    const [x, y, z] = fields.get("eye").split(",").map(Number);
    const [heading, pitch, roll] = fields.get("angles").split(",").map(Number);
    return { ...Object.fromEntries(fields), x, y, z, heading, pitch, roll };
  }

  /** Runs `action`, and returns the camera once it has changed and come to rest. */
  async cameraAfter(action) {
    const hash = () => this.page.evaluate(() => location.hash);
    const before = await hash();
    await action();
    await waitUntil(async () => (await hash()) !== before);
    await this.waitForPicture();
    return this.camera();
  }

  /** The colours on the screen, without the controls. See `analyse`. */
  async colors() {
    // A screenshot's own `style` option is against the page's policy.
    const setOpacity = (opacity) => this.page.evaluate((value) => {
      for (const control of document.querySelectorAll("body > :not(canvas)")) control.style.opacity = value;
    }, opacity);
    await setOpacity("0");
    const png = await this.page.screenshot({ scale: "css" });
    await setOpacity("");
    return this.analyse(png);
  }

  /** The size of a PNG, and the `count` and the mean `pixel` of its `red`, `green`, `blue` and `black` pixels. */
  analyse(png) {
    return this.page.evaluate(async (base64) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
      const { width, height } = image;
      const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
      context.drawImage(image, 0, 0);
      const { data } = context.getImageData(0, 0, width, height);
      const sums = [0, 1, 2, 3].map(() => [0, 0, 0]);
      for (let index = 0; index < width * height; index++) {
        const color = [data[4 * index], data[4 * index + 1], data[4 * index + 2]];
        const [least, middle, most] = [...color].sort((a, b) => a - b);
        const sum = sums[most < 30 ? 3 : most - middle > 100 && least < 100 ? color.indexOf(most) : -1];
        [1, (index % width) + 0.5, Math.floor(index / width) + 0.5].forEach((term, at) => sum && (sum[at] += term));
      }
      const [red, green, blue, black] = sums.map(([count, x, y]) => ({ count, pixel: [x / count, y / count] }));
      return { width, height, red, green, blue, black };
    }, png.toString("base64"));
  }

  /** The names and values in the open panel that has this name. */
  async facts(name) {
    const texts = await this.page.getByRole("region", { name }).locator("dt, dd").allTextContents();
    return Object.fromEntries(texts.flatMap((text, index) => (index % 2 === 0 ? [[text, texts[index + 1]]] : [])));
  }

  async drag(from, to, button = "left") {
    await this.page.mouse.move(...from);
    await this.page.mouse.down({ button });
    await this.page.mouse.move(...to, { steps: 4 });
    await this.page.mouse.up({ button });
  }

  /** Moves fingers, each `[from, to]`, together. They stay down until `whileDown` has ended. */
  async swipe(fingers, whileDown = () => {}) {
    const send = (type, fraction) => {
      const along = (from, to, axis) => from[axis] + (to[axis] - from[axis]) * fraction;
      const touchPoints = fingers.map(([from, to], id) => ({ id, x: along(from, to, 0), y: along(from, to, 1) }));
      return this.#devTools.send("Input.dispatchTouchEvent", { type, touchPoints: fraction > 1 ? [] : touchPoints });
    };
    await send("touchStart", 0);
    for (let step = 1; step <= 6; step++) await send("touchMove", step / 6);
    await whileDown();
    await send("touchEnd", 2);
  }

  /** Holds a key down for some display frames. */
  async hold(key, frameCount = 5) {
    await this.page.keyboard.down(key);
    await this.waitForFrames(frameCount);
    await this.page.keyboard.up(key);
  }

  waitForFrames(count) {
    return this.page.evaluate(async (frames) => {
      for (let frame = 0; frame < frames; frame++) await new Promise(requestAnimationFrame);
    }, count);
  }
}

/** Asserts that two numbers, or two lists of numbers, are no farther apart than `tolerance`. */
export function assertNear(actual, expected, tolerance) {
  const wanted = [expected].flat();
  const distance = Math.hypot(...[actual].flat().map((value, index) => value - wanted[index]));
  assert.ok(distance <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}
