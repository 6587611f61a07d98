// Starts the system's Chromium, or the browser that CHROMIUM names.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const MACOS_PATH = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** Every wait is on a condition, and fails only after this long, so that a slow machine passes too. */
export const PATIENCE_MS = 120_000;

export const DESKTOP = { viewport: { width: 720, height: 420 } };
export const PHONE = { viewport: { width: 390, height: 600 }, hasTouch: true, isMobile: true };

/** WebGL runs on the CPU, so no GPU is needed. */
export function launchChromium(args = []) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? [...onPath, MACOS_PATH].find(existsSync);
  if (!executablePath) throw new Error("Chromium is not installed. Install it, or set CHROMIUM to a browser's path.");
  return chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader", "--disable-quic", ...args] });
}

/** Calls `check` until it returns something true, and returns that. */
export async function waitUntil(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`This never came true: ${check}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
