// The messages of version 1 of the protocol, which docs/protocol.md describes, and the decoding of pictures.

/** @import { Vec2, Vec3 } from "./vectors.js" */

/**
 * @typedef {object} Camera
 * @property {Vec3} eye In scene coordinates. Its height is not exaggerated.
 * @property {number} heading
 * @property {number} pitch
 * @property {number} roll
 * @property {number} fov The vertical field of view, in degrees.
 * @property {Vec2} shift The tangents, right and up, of the picture's centre from the camera's axis.
 * @property {number | null} orthographic_height_m
 * @property {number} exaggeration
 */

/**
 * @typedef {object} ViewMessage
 * @property {"view"} type
 * @property {number} serial
 * @property {Vec2} size In CSS pixels.
 * @property {number} pixel_ratio
 * @property {Camera | null} camera Null asks for the opening view.
 * @property {string[]} hidden
 * @property {boolean} is_moving
 */

/**
 * @typedef {ViewMessage
 *   | { type: "ack" }
 *   | { type: "identify", serial: number, pixel: Vec2 }
 *   | { type: "measure", serial: number, points: Vec2[] }} PageMessage
 */

/** @typedef {{ id: string, name: string, is_item: boolean, is_fixed: boolean }} Switch */
/** @typedef {{ name: string, camera: Camera, hidden: string[] }} Bookmark */

/**
 * @typedef {object} Scene
 * @property {"scene"} type
 * @property {string} title
 * @property {string} frame Changes when scene coordinates change their meaning.
 * @property {[Vec3, Vec3]} bounds The lowest and the highest corner of the terrain.
 * @property {number} bend A point is lowered by this value times its squared horizontal distance.
 * @property {number} true_north
 * @property {Camera} opening
 * @property {Camera} overview
 * @property {Switch[]} switches
 * @property {Bookmark[]} bookmarks
 */

/** @typedef {{ title: string | null, symbol: string, rows: [Vec3, string][] }} LegendEntry */
/** @typedef {{ type: "legend", entries: LegendEntry[], credits: string, caveat: string | null }} Legend */
/** @typedef {[string, string][]} Rows */

/**
 * @typedef {object} Place
 * @property {"place"} type
 * @property {number} serial
 * @property {Vec3 | null} point Null in the sky.
 * @property {number | null} ground_m
 * @property {Rows} position
 * @property {string | null} title The name of the layer or the item that is there.
 * @property {Rows} attributes
 */

/** @typedef {{ type: "distance", serial: number, line: Vec3[], figures: Rows, remarks: string[] }} Distance */
/** @typedef {Scene | Legend | Place | Distance | { type: "ping" }} ServerMessage */

/** @typedef {{ text: string, anchor: Vec3, size_px: number, is_raised: boolean }} Label */
/** @typedef {{ corner: Vec2, step_m: number, columns: number, heights: (number | null)[] }} GroundGrid */

/**
 * @typedef {object} PictureHeader
 * @property {"moving" | "surroundings" | "sharp" | "final"} kind
 * @property {number} view The serial number of the view that it shows.
 * @property {number} content Changes when the scene or the visitor's switches do.
 * @property {number} remaining The number of patches of the same kind that follow.
 * @property {Camera} camera
 * @property {[number, number, number, number]} window The view x and y of its top left and bottom right corners: at a
 *   distance of one metre, or in metres if it is orthographic.
 * @property {Vec3} background
 * @property {{ columns: number, rows: number, base: number, step: number }} depth
 * @property {number} jpeg_bytes
 * @property {Label[] | null} labels
 * @property {GroundGrid | null} ground
 */

/**
 * A picture's `depths` are linear across a flat surface: inverse distances, or distances if it is orthographic.
 * The sky is NaN.
 * @typedef {{ header: PictureHeader, image: ImageBitmap, depths: Float32Array }} DecodedPicture
 */

/**
 * @param {ArrayBuffer} message
 * @returns {Promise<DecodedPicture>}
 */
export async function decodePicture(message) {
  const jpegStart = 4 + new DataView(message).getUint32(0, true);
  /** @type {PictureHeader} */
  const header = JSON.parse(new TextDecoder().decode(message.slice(4, jpegStart)));
  const depthStart = jpegStart + header.jpeg_bytes;
  const inflated = new Response(message.slice(depthStart)).body?.pipeThrough(new DecompressionStream("deflate"));
  const [image, planes] = await Promise.all([
    createImageBitmap(new Blob([message.slice(jpegStart, depthStart)], { type: "image/jpeg" })),
    new Response(inflated).arrayBuffer(),
  ]);
  return { header, image, depths: decodeDepths(new Uint8Array(planes), header) };
}

/**
 * @param {Uint8Array} planes The low bytes and then the high bytes of each code's difference from its prediction.
 * @param {PictureHeader} header
 */
function decodeDepths(planes, { depth: { columns, rows, base, step }, camera }) {
  const count = columns * rows;
  const codes = new Uint16Array(count);
  for (let index = 0; index < count; index++) {
    const hasLeft = index % columns > 0;
    const left = hasLeft ? codes[index - 1] : 0;
    const above = index >= columns ? codes[index - columns] - (hasLeft ? codes[index - columns - 1] : 0) : 0;
    const zigzag = planes[index] | (planes[count + index] << 8);
    codes[index] = left + above + ((zigzag >> 1) ^ -(zigzag & 1));
  }
  return Float32Array.from(codes, (code) => {
    const value = code === 0 ? NaN : base + code * step;
    return camera.orthographic_height_m === null ? Math.exp(-value) : value;
  });
}
