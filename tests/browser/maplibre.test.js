// MapLibre draws the standard tiles, on a page of another origin.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { it } from "node:test";

import { launchChromium } from "./harness/chromium.js";
import { serve, temporaryFolder } from "./harness/escarp.js";
import { assertNear, visit } from "./harness/visitor.js";

const SAMPLES = 200;
const STEP_DEGREES = 0.0002;
const [WEST, SOUTH] = [15, 1];
const CREDIT = "<b>Survey</b> & Co";

/** A hill, 600 m tall, on a plain at 300 m. Its summit is at column 120 and row 90. */
const heightAt = (column, row) => 300 + 600 * Math.exp(-((column - 120) ** 2 + (row - 90) ** 2) / 50 ** 2);
const placeOf = (column, row) => [WEST + (column + 0.5) * STEP_DEGREES, SOUTH + (SAMPLES - row - 0.5) * STEP_DEGREES];

/** Writes the hill, and a grey photo that has a red spot on the hill's side. */
function writeHill() {
  const folder = temporaryFolder();
  const indices = [...Array(SAMPLES).keys()];
  const cells = (valueAt) => indices.flatMap((row) => indices.flatMap((column) => valueAt(column, row)));
  const size = `ncols ${SAMPLES}\nnrows ${SAMPLES}\n`;
  const header = `${size}xllcorner ${WEST}\nyllcorner ${SOUTH}\ncellsize ${STEP_DEGREES}\n`;
  writeFileSync(join(folder, "dem.asc"), header + cells(heightAt).map((height) => height.toFixed(2)).join("\n"));
  const colors = cells((column, row) => (Math.hypot(column - 120, row - 115) < 5 ? [255, 0, 0] : [150, 150, 150]));
  const photo = [`P6 ${SAMPLES} ${SAMPLES} 255\n`, colors].map((part) => Buffer.from(part));
  writeFileSync(join(folder, "photo.ppm"), Buffer.concat(photo));
  const corners = [WEST, SOUTH + SAMPLES * STEP_DEGREES, WEST + SAMPLES * STEP_DEGREES, SOUTH];
  const placement = ["-a_srs", "EPSG:4326", "-a_ullr", ...corners];
  execFileSync("gdal_translate", [...placement, "photo.ppm", "photo.tif"], { cwd: folder });
  return folder;
}

/** Serves an empty page with MapLibre's script, and returns its URL. */
async function serveMapPage(test) {
  const script = readFileSync(createRequire(import.meta.url).resolve("maplibre-gl"));
  const page = `<!doctype html><body id="map" style="margin:0; height:100vh"><script src="map.js"></script>`;
  const server = createServer((request, response) => response.end(request.url === "/map.js" ? script : page));
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/`;
}

it("MapLibre drapes the imagery over the terrain, from the style alone", async (test) => {
  const settings = ["--set", "layers.dem.crs=EPSG:4326", "--set", `layers.dem.attribution=${CREDIT}`];
  const server = await serve(writeHill(), ["dem.asc", "photo.tif", ...settings]);
  test.after(() => server.stop());
  const browser = await launchChromium();
  const visitor = await visit(test, browser, await serveMapPage(test));
  test.after(() => browser.close());

  // The spot, the summit and the plain.
  const cells = [[120, 115], [120, 90], [30, 60]];
  const drawn = await visitor.page.evaluate(async ({ style, places }) => {
    const map = new globalThis.maplibregl.Map({ container: "map", style, fadeDuration: 0 });
    const errors = [];
    map.on("error", (event) => errors.push(event.error.message));
    await map.once("idle");
    const { x, y } = map.project(places[0]);
    const credit = document.querySelector(".maplibregl-ctrl-attrib-inner").textContent;
    const heights = places.map((place) => map.queryTerrainElevation(place));
    return { errors, credit, heights, pitch: map.getPitch(), spot: [x, y] };
  }, { style: server.tiles.style, places: cells.map((cell) => placeOf(...cell)) });

  assert.deepEqual(drawn.errors, []);
  assert.ok(drawn.pitch > 30 && drawn.credit.includes(CREDIT), drawn.credit);
  assertNear(drawn.heights, cells.map((cell) => heightAt(...cell)), 15);
  const { red } = await visitor.analyse(await visitor.page.screenshot());
  assert.ok(red.count > 30);
  assertNear(red.pixel, drawn.spot, 2);
});
