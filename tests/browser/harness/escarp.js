// Runs `escarp serve` for a test. ESCARP names the program.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ESCARP = resolve(
  process.env.ESCARP ?? fileURLToPath(new URL("../../../target/release/escarp", import.meta.url)),
);

const running = new Set();
const folders = [];

process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

/** A new folder, which is removed when the process ends. */
export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), "escarp-browser-")));
  return folders.at(-1);
}

/** Starts a program that ends no later than this process. Its `stop` sends it a signal and waits for its end. */
export function startProgram(program, args, options) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  running.add(child);
  const ended = once(child, "exit").finally(() => running.delete(child));
  const stop = async (signal = "SIGKILL") => {
    child.kill(signal);
    return (await ended)[0];
  };
  return { child, stop };
}

/**
 * Serves from `folder`, at a free port of the loopback address unless `port` is given. Returns what the server prints
 * (`url`, `tiles`), and its `port`, its `pid` and `stop`.
 */
export async function serve(folder, args, { port = 0, env = {} } = {}) {
  const { child, stop } = startProgram(ESCARP, ["serve", ...args, "--listen", `127.0.0.1:${port}`, "--json"], {
    cwd: folder,
    env: { ...process.env, ESCARP_CACHE_DIR: join(folder, "cache"), ...env },
  });
  for await (const line of createInterface({ input: child.stdout })) {
    const printed = JSON.parse(line);
    return { ...printed, port: port || Number(new URL(printed.url).port), pid: child.pid, stop };
  }
  throw new Error("escarp serve ended before it was ready");
}
