// A small project for the tests: a plane that rises to the east, with a red pond and a blue field on it.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { temporaryFolder } from "./escarp.js";

/** The middle of the terrain, which is 2 km wide, and of the pond. */
export const CENTER = [501_000, 5_001_000];
export const HOSTILE = `<img src=x onerror="document.title='run'"></script><b>&amp;{nonce}`;

export const heightAt = (x) => 100 + 0.1 * (x - CENTER[0]);

function writeSquare(folder, name, [x, y], properties) {
  const ring = [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]].map(([east, north]) => [x + 120 * east, y + 120 * north]);
  const features = [{ type: "Feature", properties, geometry: { type: "Polygon", coordinates: [ring] } }];
  const crs = { type: "name", properties: { name: "urn:ogc:def:crs:EPSG::32633" } };
  writeFileSync(join(folder, `${name}.geojson`), JSON.stringify({ type: "FeatureCollection", crs, features }));
}

/** Writes `site.escarp` and its files, and returns their folder. `text` is put in every name and value that shows. */
export function writeSite({ text = "", preset = "hillshade", moreToml = "" } = {}) {
  const folder = temporaryFolder();
  const [x, y] = CENTER;
  const row = Array.from({ length: 101 }, (_, column) => heightAt(x - 1000 + 20 * column).toFixed(1)).join(" ");
  const header = `ncols 101\nnrows 101\nxllcenter ${x - 1000}\nyllcenter ${y - 1000}\ncellsize 20\n`;
  writeFileSync(join(folder, "dem.asc"), header + `${row}\n`.repeat(101));
  writeSquare(folder, "pond", CENTER, { [`owner${text}`]: `Ada${text}`, depth: 4 });
  writeSquare(folder, "field", [x - 400, y], { crop: "flax" });
  writeSquare(folder, "secret", [x + 400, y], { price: 7 });
  const layer = (id, name, path, more) =>
    `[[layers]]\nid = ${id}\nname = ${JSON.stringify(name)}\npath = "${path}"\n${more}\n`;
  const bookmark = (name, lens, layers, camera) =>
    `[[bookmarks]]\nname = ${JSON.stringify(name)}\n${lens}\nlayers = ${layers}\nitems = []\ncamera = { ${camera} }\n`;
  const credit = JSON.stringify(`Test Survey${text}`);
  writeFileSync(join(folder, "site.escarp"), [
    `format = 4\n[look]\npreset = "${preset}"`,
    `[camera]\neye = [${x}.0, ${y - 1000}.0, 1100.0]\nheading = 0.0\npitch = -45.0`,
    layer(0, "Ground", "dem.asc", `visible = true\ncrs = "EPSG:32633"\nattribution = ${credit}`),
    layer(1, `Pond${text}`, "pond.geojson", `visible = true\ncolor = "#ff0000"\nfill_opacity = 1.0`),
    layer(2, "Field", "field.geojson", `visible = true\ncolor = "#0000ff"\nfill_opacity = 1.0`),
    layer(3, "Secret", "secret.geojson", `visible = false\ncolor = "#00ff00"\nfill_opacity = 1.0`),
    bookmark(`Plan${text}`, "orthographic = true\northographic_height_m = 1000.0\nexaggeration = 1.0",
      "[[2, false], [3, true]]", `eye = [${x}.0, ${y}.0, 100.0], heading = 0.0, pitch = -90.0`),
    bookmark("Steep", "focal_length_mm = 50.0\nexaggeration = 3.0",
      "[[2, true]]", `eye = [${x - 900}.0, ${y}.0, 400.0], heading = 90.0, pitch = -45.0, roll = 10.0`),
    moreToml,
  ].join("\n"));
  return folder;
}
