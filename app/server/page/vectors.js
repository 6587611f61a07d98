// Arithmetic on points and vectors, which are plain arrays.

/** @typedef {[number, number]} Vec2 */
/** @typedef {[number, number, number]} Vec3 */

export const RADIANS_PER_DEGREE = Math.PI / 180;

/** @type {(a: Vec3, b: Vec3) => Vec3} */
export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];

/** @type {(a: Vec3, b: Vec3) => Vec3} */
export const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];

/** @type {(vector: Vec3, factor: number) => Vec3} */
export const scaled = ([x, y, z], factor) => [x * factor, y * factor, z * factor];

/** @type {(a: Vec3, b: Vec3) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vec3, b: Vec3) => Vec3} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(vector: Vec3) => number} */
export const magnitude = (vector) => Math.hypot(...vector);

/** @type {(vector: Vec3) => Vec3} */
export const normalized = (vector) => scaled(vector, 1 / (magnitude(vector) || 1));

/** @type {(a: Vec2, b: Vec2) => number} */
export const pixelDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/** @type {(from: number, to: number, fraction: number) => number} */
export const mix = (from, to, fraction) => from + (to - from) * fraction;

/**
 * An angle in degrees, from -180 to 180.
 * @type {(degrees: number) => number}
 */
export const wrapDegrees = (degrees) => degrees - 360 * Math.round(degrees / 360);

/**
 * Interpolates in a grid of values. A position outside the grid gets the value at its edge.
 * @param {ArrayLike<number>} values Row by row.
 * @param {number} columns
 * @param {Vec2} position A column and a row.
 */
export function bilinear(values, columns, position) {
  const rows = values.length / columns;
  const x = clamp(position[0], 0, columns - 1);
  const y = clamp(position[1], 0, rows - 1);
  const left = Math.min(Math.floor(x), columns - 2);
  const top = Math.min(Math.floor(y), rows - 2);
  /** @param {number} row */
  const inRow = (row) => mix(values[row * columns + left], values[row * columns + left + 1], x - left);
  return mix(inRow(top), inRow(top + 1), y - top);
}
