// The visitor's view as the fragment of the page's URL, so that a link or a reload shows the same.

/** @import { Mode } from "./navigation.js" */
/** @import { Camera } from "./protocol.js" */

/** @typedef {{ camera: Camera | null, mode: Mode, hidden: string[] }} LinkedView */

/** The longest list of hidden layers and items that the server takes. */
const MAX_HIDDEN = 1000;

/**
 * @param {Camera} camera
 * @param {Mode} mode
 * @param {string[]} hidden
 */
export function formatFragment(camera, mode, hidden) {
  /** @type {(values: number[], decimals: number) => string} */
  const list = (values, decimals) => values.map((value) => Number(value.toFixed(decimals))).join(",");
  const fields = [
    `eye=${list(camera.eye, 2)}`,
    `angles=${list([camera.heading, camera.pitch, camera.roll], 3)}`,
    `fov=${list([camera.fov], 4)}`,
    camera.shift.some(Boolean) && `shift=${list(camera.shift, 5)}`,
    camera.orthographic_height_m !== null && `height=${list([camera.orthographic_height_m], 2)}`,
    camera.exaggeration !== 1 && `exaggeration=${list([camera.exaggeration], 4)}`,
    mode !== "orbit" && `mode=${mode}`,
    hidden.length > 0 && `hidden=${hidden.join(",")}`,
  ];
  return `#${fields.filter(Boolean).join("&")}`;
}

/**
 * A value that is missing or out of range gets its default. Without an eye and its angles, there is no camera.
 * @param {string} fragment
 * @returns {LinkedView}
 */
export function parseFragment(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  /** @type {(name: string, count: number, min: number, max: number) => number[] | undefined} */
  const numbers = (name, count, min, max) => {
    const values = fields.get(name)?.split(",").map(parseFloat);
    return values?.length === count && values.every((value) => value >= min && value <= max) ? values : undefined;
  };
  const eye = numbers("eye", 3, -1e9, 1e9);
  const angles = numbers("angles", 3, -360, 360);
  const [shiftX, shiftY] = numbers("shift", 2, -10, 10) ?? [0, 0];
  const hidden = fields.get("hidden")?.split(",").filter((id) => /^[a-z]{1,5}\d{1,10}$/.test(id)).slice(0, MAX_HIDDEN);
  if (!eye || !angles || Math.abs(angles[1]) > 90) return { camera: null, mode: "orbit", hidden: hidden ?? [] };
  /** @type {Camera} */
  const camera = {
    eye: [eye[0], eye[1], eye[2]],
    heading: angles[0],
    pitch: angles[1],
    roll: angles[2],
    fov: numbers("fov", 1, 0.1, 150)?.[0] ?? 45,
    shift: [shiftX, shiftY],
    orthographic_height_m: numbers("height", 1, 0.01, 1e9)?.[0] ?? null,
    exaggeration: numbers("exaggeration", 1, 0.01, 100)?.[0] ?? 1,
  };
  const mode = camera.orthographic_height_m === null ? fields.get("mode") : null;
  return { camera, mode: mode === "fly" || mode === "walk" ? mode : "orbit", hidden: hidden ?? [] };
}
