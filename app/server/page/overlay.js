// Draws the labels, the clicked point and the measured line over the picture. The server sends labels as text, so
// they stay sharp and upright however the picture is warped.

/** @import { Label } from "./protocol.js" */
/** @import { Vec3 } from "./vectors.js" */
/** @import { Viewpoint } from "./viewpoint.js" */

/** @typedef {{ points: Vec3[], line: Vec3[] }} Marks */

const HALO_COLOR = "rgb(15 18 23 / 78%)";
const MARK_COLOR = "#ffc424";
const WRAP_WIDTH_EM = 16;
const LINE_HEIGHT_EM = 1.15;
const RAISED_GAP_PX = 7;

/**
 * @param {CanvasRenderingContext2D} context Its units are CSS pixels.
 * @param {Viewpoint} viewpoint
 * @param {Label[]} labels
 * @param {Marks} marks
 */
export function drawOverlay(context, viewpoint, labels, marks) {
  context.lineJoin = context.lineCap = "round";
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (const label of labels) drawLabel(context, viewpoint, label);

  context.beginPath();
  let previous = null;
  for (const pixel of marks.line.map((point) => viewpoint.pixelOf(point))) {
    if (pixel) context[previous ? "lineTo" : "moveTo"](...pixel);
    previous = pixel;
  }
  strokePath(context, HALO_COLOR, 5.5);
  strokePath(context, MARK_COLOR, 3);

  for (const pixel of marks.points.map((point) => viewpoint.pixelOf(point))) {
    if (!pixel) continue;
    context.beginPath();
    context.arc(...pixel, 6, 0, 2 * Math.PI);
    context.fillStyle = MARK_COLOR;
    strokePath(context, HALO_COLOR, 5);
    context.fill();
    strokePath(context, "white", 2);
  }
}

/**
 * Splits text into lines that fit a width in the context's font.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} widthPx
 */
export function wrapText(context, text, widthPx) {
  return text.split("\n").flatMap((paragraph) => {
    /** @type {string[]} */
    const lines = [];
    for (const word of paragraph.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length > 0 && context.measureText(longer).width <= widthPx) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Viewpoint} viewpoint
 * @param {Label} label
 */
function drawLabel(context, viewpoint, { text, anchor, size_px: sizePx, is_raised: isRaised }) {
  const pixel = viewpoint.pixelOf(anchor);
  if (!pixel) return;
  context.font = `500 ${sizePx}px system-ui, sans-serif`;
  context.fillStyle = "white";
  context.strokeStyle = HALO_COLOR;
  context.lineWidth = 1.2 + sizePx / 6;
  const lines = wrapText(context, text, WRAP_WIDTH_EM * sizePx);
  const linePx = LINE_HEIGHT_EM * sizePx;
  const top = pixel[1] - (isRaised ? lines.length * linePx + RAISED_GAP_PX : (lines.length * linePx) / 2);
  for (const paint of /** @type {const} */ (["strokeText", "fillText"])) {
    lines.forEach((line, index) => context[paint](line, pixel[0], top + (index + 0.5) * linePx));
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} color
 * @param {number} widthPx
 */
function strokePath(context, color, widthPx) {
  context.strokeStyle = color;
  context.lineWidth = widthPx;
  context.stroke();
}
