// Times the browser page and its render server: node browser.mjs FILE..., from the folder that holds the files.
// ESCARP names the program. The tile cache in that folder's `cache` should be filled already.

import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

import { launchChromium } from "../tests/browser/harness/chromium.js";
import { serve } from "../tests/browser/harness/escarp.js";
import { startProxy } from "../tests/browser/harness/proxy.js";

const SCREENS = {
  phone: { viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true },
  desktop: { viewport: { width: 1280, height: 800 } },
};
const RUNS = 5;
const COPYING_MS = 2000;
const VISITOR_COUNT = 8;
const FLIGHT_SECS = 20;

const quantile = (values, fraction) => [...values].sort((a, b) => a - b)[Math.round(fraction * (values.length - 1))];
const report = (name, figures) =>
  console.log(`${name}: ${JSON.stringify(figures, (_, value) => (value?.toFixed ? Number(value.toFixed(2)) : value))}`);
const startServer = () => serve(process.cwd(), process.argv.slice(2));

/** Opens the page in a new profile. Returns the seconds from the start of navigation to each stage of the picture. */
async function timeStages(browser, url, screen, lastStage) {
  const page = await browser.newPage(screen);
  await page.addInitScript(() => {
    window.stages = {};
    const note = (name) => (window.stages[name] ??= performance.now() / 1000);
    // The page has now given WebGL its commands. They have been carried out by the time that the next frame begins.
    const record = (stage) => {
      note(`${stage}Submitted`);
      requestAnimationFrame(() => note(stage));
    };
    const observer = new MutationObserver(() => record(document.body.dataset.picture));
    observer.observe(document, { subtree: true, attributeFilter: ["data-picture"] });
  });
  await page.goto(url);
  await page.waitForFunction((stage) => window.stages[stage], lastStage, { polling: 200, timeout: 0 });
  const stages = await page.evaluate(() => window.stages);
  await page.close();
  return stages;
}

/** Each run starts a server, whose first visitor comes as soon as someone could have copied its link. */
async function firstPicture(browser, screenName) {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    const server = await startServer();
    await setTimeout(COPYING_MS);
    const proxy = await startProxy(server, { roundTripMs: 100, bitsPerSec: 2e6 });
    const first = await timeStages(browser, proxy.url, SCREENS[screenName], "sharp");
    const later = await timeStages(browser, proxy.url, SCREENS[screenName], run === 0 ? "final" : "sharp");
    runs.push({ first, later });
    proxy.stop();
    await server.stop();
  }
  const median = (pick) => quantile(runs.map(pick), 0.5);
  report(`first picture at 2 Mbit/s and 100 ms, ${screenName}`, {
    first_visitor_submitted_s: median(({ first }) => first.movingSubmitted),
    first_visitor_s: median(({ first }) => first.moving),
    later_visitor_submitted_s: median(({ later }) => later.movingSubmitted),
    later_visitor_s: median(({ later }) => later.moving),
    sharp_s: median(({ later }) => later.sharp),
    final_s: runs[0].later.final,
  });
}

/** Counts the display frames that pass between each move of the mouse and the drawing of a new camera. */
async function drag(browser) {
  const server = await startServer();
  const proxy = await startProxy(server, { roundTripMs: 200, bitsPerSec: 2e6 });
  const page = await browser.newPage(SCREENS.desktop);
  await page.goto(proxy.url);
  await page.waitForSelector("[data-picture=sharp]", { timeout: 0 });
  await page.mouse.move(500, 450);
  await page.mouse.down();
  await page.mouse.move(510, 450);
  await page.evaluate(() => {
    window.lags = [];
    let moves = [];
    let lastMatrices = new Set();
    let matrices = new Set();
    const { uniformMatrix4fv, clear } = WebGL2RenderingContext.prototype;
    Object.assign(WebGL2RenderingContext.prototype, {
      clear(mask) {
        [lastMatrices, matrices] = [matrices, new Set()];
        clear.call(this, mask);
      },
      uniformMatrix4fv(location, transpose, matrix) {
        matrices.add(String(matrix));
        if (!lastMatrices.has(String(matrix))) moves.forEach((move) => (move.drawnMs ??= performance.now()));
        uniformMatrix4fv.call(this, location, transpose, matrix);
      },
    });
    const endFrame = () => {
      const drawn = moves.filter((move) => move.drawnMs);
      window.lags.push(...drawn.map(({ frames, handledMs, drawnMs }) => ({ frames, ms: drawnMs - handledMs })));
      moves = moves.filter((move) => !move.drawnMs);
      moves.forEach((move) => move.frames++);
      if (moves.length > 0) requestAnimationFrame(endFrame);
    };
    addEventListener("pointermove", () => {
      // The page has asked for its frame already, so this runs after the page has drawn.
      if (moves.push({ frames: 1, handledMs: performance.now() - 0.01 }) === 1) requestAnimationFrame(endFrame);
    });
  });
  for (let step = 1; step <= 200; step++) await page.mouse.move(510 + step, 450 + 60 * Math.sin(step / 20));
  const lags = await page.evaluate(() => window.lags);
  report("drag at 200 ms", {
    moves: lags.length,
    most_frames_until_drawn: Math.max(...lags.map((lag) => lag.frames)),
    median_script_ms: quantile(lags.map((lag) => lag.ms), 0.5),
    p99_script_ms: quantile(lags.map((lag) => lag.ms), 0.99),
  });
  await page.close();
  proxy.stop();
  await server.stop();
}

/**
 * Runs in the browser. Each visitor has its own WebSocket and its own part of the site, and the first `movingCount` fly
 * in circles. They draw nothing, because eight pages on a software driver would take the server's cores.
 */
function simulateVisitors({ count, movingCount, secs }) {
  return Promise.all(Array.from({ length: count }, (_, index) => new Promise((resolve) => {
    const view = { type: "view", serial: 0, size: [390, 844], pixel_ratio: 2, hidden: [], is_moving: true };
    const socket = new WebSocket(`v1/view?first=${encodeURIComponent(JSON.stringify(view))}`);
    socket.binaryType = "arraybuffer";
    const pictures = [];
    const fly = ({ bounds: [low, high], overview }) => {
      const startMs = performance.now();
      const timer = setInterval(() => {
        const elapsedSecs = (performance.now() - startMs) / 1000;
        const angle = 2 * Math.PI * (index / count + (index < movingCount ? elapsedSecs / 200 : 0));
        const along = (axis, fraction) => low[axis] + (high[axis] - low[axis]) * (0.5 + 0.3 * fraction);
        const eye = [along(0, Math.sin(angle)), along(1, Math.cos(angle)), high[2] + 1500];
        const camera = { ...overview, eye, heading: ((angle * 180) / Math.PI + 120) % 360, pitch: -25 };
        socket.send(JSON.stringify({ ...view, camera, is_moving: index < movingCount }));
        if (elapsedSecs < secs) return;
        clearInterval(timer);
        socket.close();
        resolve(pictures);
      }, 33);
    };
    socket.onmessage = ({ data }) => {
      socket.send('{"type":"ack"}');
      if (typeof data !== "string") pictures.push({ atMs: performance.now(), bytes: data.byteLength });
      else if (JSON.parse(data).type === "scene") fly(JSON.parse(data));
    };
  })));
}

/** The CPU time and the peak memory of a process so far. They are known only on Linux. */
function usageOf(pid) {
  if (process.platform !== "linux") return {};
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number);
  const peakKib = readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1];
  return { cpuMs: 10 * (user + system), peakMib: peakKib / 1024 };
}

async function manyVisitors(browser) {
  const server = await startServer();
  const page = await browser.newPage();
  await page.goto(`${server.url}scene.json`);
  // The first use of each shader stalls the server, so one visitor comes to rest before anything is timed.
  await page.evaluate(simulateVisitors, { count: 1, movingCount: 0, secs: FLIGHT_SECS });
  for (const [count, movingCount] of [[1, 1], [VISITOR_COUNT, VISITOR_COUNT], [VISITOR_COUNT, 1]]) {
    const before = usageOf(server.pid);
    const visitors = await page.evaluate(simulateVisitors, { count, movingCount, secs: FLIGHT_SECS });
    const moving = visitors.slice(0, movingCount);
    const rates = moving.map((pictures) => pictures.length / FLIGHT_SECS);
    const gaps = moving.flatMap((pictures) => pictures.slice(1).map(({ atMs }, index) => atMs - pictures[index].atMs));
    const sum = (values) => values.reduce((total, value) => total + value, 0);
    const after = usageOf(server.pid);
    report(`${count} browsers, of which ${movingCount} fly`, {
      pictures_per_s: [Math.min(...rates), Math.max(...rates)],
      jain_index: sum(rates) ** 2 / (rates.length * sum(rates.map((rate) => rate ** 2))),
      median_gap_ms: quantile(gaps, 0.5),
      p99_gap_ms: quantile(gaps, 0.99),
      mbit_per_s_each: (8 * sum(moving.flat().map(({ bytes }) => bytes))) / 1e6 / FLIGHT_SECS / movingCount,
      pictures_at_rest: visitors.slice(movingCount).map((pictures) => pictures.length),
      cpu_ms_per_picture: (after.cpuMs - before.cpuMs) / visitors.flat().length,
      peak_mib: after.peakMib,
    });
  }
  await server.stop();
}

const browser = await launchChromium();
const parts = {
  phone: () => firstPicture(browser, "phone"),
  desktop: () => firstPicture(browser, "desktop"),
  drag: () => drag(browser),
  visitors: () => manyVisitors(browser),
};
for (const name of process.env.PARTS?.split(",") ?? Object.keys(parts)) await parts[name]();
await browser.close();
