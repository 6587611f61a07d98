// Measures Escarp as a client, at 2 Mbit/s and 100 ms: node slow-link.mjs, from the folder of dem.tif and image.tif.
// ESCARP names the program. Cloud-optimised copies of both files and a published folder are left in that folder.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";

import { ESCARP, serve, temporaryFolder } from "../tests/browser/harness/escarp.js";
import { startProxy } from "../tests/browser/harness/proxy.js";

const FILES = ["dem.tif", "image.tif"];
const SLOW_LINK = { roundTripMs: 100, bitsPerSec: 2e6 };
const [WIDTH, HEIGHT] = [1280, 720];
const FOCAL_PX = HEIGHT / 2 / Math.tan(Math.PI / 8);
const GDAL_CHUNK_BYTES = 16384;
const RUNS = 3;

const run = async (program, args, cache = "cache") =>
  (await promisify(execFile)(program, args, { env: { ...process.env, ESCARP_CACHE_DIR: cache } })).stdout;
const report = (name, figures) =>
  console.log(`${name}: ${JSON.stringify(figures, (_, value) => (value.toFixed ? +value.toPrecision(4) : value))}`);

/** A static web server for this folder. Its `takeDistinctBytes` counts a range once, however often it was sent. */
async function serveFiles() {
  const sentChunks = new Set();
  const server = createServer(({ url, method, headers }, response) => {
    const path = join(".", new URL(url, "http://localhost").pathname);
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file?.isFile()) return response.writeHead(404).end();
    const [start, last] = headers.range?.match(/\d+/g).map(Number) ?? [0, Infinity];
    const end = Math.min(last, file.size - 1);
    const range = headers.range && { "Content-Range": `bytes ${start}-${end}/${file.size}` };
    response.writeHead(range ? 206 : 200, { "Content-Length": end - start + 1, "Accept-Ranges": "bytes", ...range });
    if (method === "HEAD") return response.end();
    for (let at = start; at <= end; at += GDAL_CHUNK_BYTES) sentChunks.add(path + Math.floor(at / GDAL_CHUNK_BYTES));
    createReadStream(path, { start, end }).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const takeDistinctBytes = () => {
    const bytes = sentChunks.size * GDAL_CHUNK_BYTES;
    sentChunks.clear();
    return bytes;
  };
  return { port, url: `http://127.0.0.1:${port}/`, takeDistinctBytes, stop: () => server.close() };
}

/** Renders a view. Returns its colours, and the distance to what each pixel shows. */
async function render(files, { args, eye }, cache) {
  const folder = temporaryFolder();
  const [picture, positions, raw] = ["view.png", "view.tif", "raw"].map((name) => join(folder, name));
  const output = ["--size", `${WIDTH}x${HEIGHT}`, "--samples", "1", "-o", picture, "--positions", positions];
  await run(ESCARP, ["render", ...files, ...args, ...output], cache);
  const readBands = async (path) => {
    await run("gdal_translate", [..."-q -of ENVI -ot Float64 -co INTERLEAVE=BIP -b 1 -b 2 -b 3".split(" "), path, raw]);
    return new Float64Array(readFileSync(raw).buffer);
  };
  const points = await readBands(positions);
  const distance = (_, pixel) => Math.hypot(...eye.map((value, axis) => points[3 * pixel + axis] - value)) || Infinity;
  return { colors: await readBands(picture), distances: Array.from({ length: WIDTH * HEIGHT }, distance) };
}

/**
 * A pixel is within r pixels if its distance is between those that the local view has within r pixels of it, give or
 * take the width of r pixels there.
 */
function compare(view, local) {
  const isWithin = (radius, pixel) => {
    const [x, y] = [pixel % WIDTH, Math.floor(pixel / WIDTH)];
    let [hasNearer, hasFarther] = [false, false];
    for (let row = Math.max(y - radius, 0); row <= Math.min(y + radius, HEIGHT - 1); row++) {
      for (let column = Math.max(x - radius, 0); column <= Math.min(x + radius, WIDTH - 1); column++) {
        hasNearer ||= local.distances[row * WIDTH + column] <= view.distances[pixel] * (1 + radius / FOCAL_PX);
        hasFarther ||= local.distances[row * WIDTH + column] >= view.distances[pixel] * (1 - radius / FOCAL_PX);
      }
    }
    return hasNearer && hasFarther;
  };
  const countBeyond = (radius) => view.distances.filter((_, pixel) => !isWithin(radius, pixel)).length;
  const squares = view.colors.reduce((sum, value, index) => sum + (value - local.colors[index]) ** 2, 0);
  return {
    pixels_beyond_1_px: countBeyond(1),
    pixels_beyond_2_px: countBeyond(2),
    color_rms: Math.sqrt(squares / view.colors.length),
  };
}

/** A served scene is charged for every byte, with HTTP's headers. The COGs are charged for each range only once. */
async function measureViews(sources) {
  const [x, y] = [561925, 5248075];
  const ground = JSON.parse(await run(ESCARP, ["probe", "dem.tif", "--at", `${x},${y}`, "--json"])).height_m;
  const cameras = {
    "the whole site": [[x, y - 170000, 110000], [x, y - 15000, ground]],
    "at 3 km": [[x, y - 2819, ground + 1026], [x, y, ground]],
    "to the horizon": [[x, y, ground + 1500], [x + 20000, y + 20000, ground - 3000]],
  };
  for (const [viewName, [eye, target]] of Object.entries(cameras)) {
    const camera = { eye, args: ["--eye", eye.join(), "--target", target.join()] };
    const local = await render(FILES, camera, "cache");
    let cogBytes;
    for (const [name, { server, paths, link }] of Object.entries(sources)) {
      const proxy = await startProxy(server, link);
      const view = await render(paths.map((path) => proxy.url + path), camera, temporaryFolder());
      const distinctBytes = server.takeDistinctBytes?.();
      const bytes = name === "COGs" ? distinctBytes : proxy.bytesFromServer();
      cogBytes ??= bytes;
      report(`${viewName}, from ${name}`, { mb: bytes / 1e6, of_cogs: bytes / cogBytes, ...compare(view, local) });
      proxy.stop();
    }
  }
}

async function measureTimes(name, { server, paths }) {
  const runs = [];
  while (runs.length < RUNS) {
    const proxy = await startProxy(server, SLOW_LINK);
    const args = ["bench", ...paths.map((path) => proxy.url + path), "--frames", "1", "--json"];
    runs.push(JSON.parse(await run(ESCARP, args, temporaryFolder())));
    proxy.stop();
  }
  const median = (key) => runs.map((figures) => figures[key]).sort((a, b) => a - b)[Math.floor(RUNS / 2)];
  const keys = ["first_picture_s", "loaded_s", "jump_loaded_s"];
  report(`the live view, from ${name}`, Object.fromEntries(keys.map((key) => [key, median(key)])));
}

for (const [name, options] of [["dem", ["COMPRESS=ZSTD", "PREDICTOR=YES"]], ["image", ["COMPRESS=JPEG"]]]) {
  const args = [...options, "NUM_THREADS=ALL_CPUS"].flatMap((option) => ["-co", option]);
  if (!existsSync(`${name}-cog.tif`)) {
    await run("gdal_translate", ["-q", "-of", "COG", ...args, `${name}.tif`, `${name}-cog.tif`]);
  }
}
await run(ESCARP, ["publish", ...FILES, "-o", "published"]);
const [files, escarp] = [await serveFiles(), await serve(process.cwd(), FILES)];
const sources = {
  COGs: { server: files, paths: ["dem-cog.tif", "image-cog.tif"] },
  "escarp serve": { server: escarp, paths: [""], link: SLOW_LINK },
  "published files": { server: files, paths: ["published/"], link: SLOW_LINK },
};
const parts = {
  views: () => measureViews(sources),
  times: async () => {
    for (const name of ["escarp serve", "published files"]) await measureTimes(name, sources[name]);
  },
};
for (const name of process.env.PARTS?.split(",") ?? Object.keys(parts)) await parts[name]();
files.stop();
await escarp.stop();
