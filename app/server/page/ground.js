// What the page knows of the terrain's shape: its bounds, and a small grid of heights around the camera.

import { bilinear, clamp, magnitude, mix, subtract } from "./vectors.js";
/** @import { GroundGrid } from "./protocol.js" */
/** @import { Vec3 } from "./vectors.js" */
/** @import { Viewpoint } from "./viewpoint.js" */

/** A camera that has outrun the grid uses the heights at its edge, up to this many steps away. */
const MAX_STEPS_OUTSIDE = 4;
/** The step of the grid that the server sends to a camera near the ground. */
const FINEST_STEP_M = 2;

export class Ground {
  /** @type {[Vec3, Vec3]} */
  bounds = [[0, 0, 0], [1, 1, 0]];
  /** @type {GroundGrid | null} */
  grid = null;

  /** @returns {Vec3} */
  get center() {
    const [low, high] = this.bounds;
    return [mix(low[0], high[0], 0.5), mix(low[1], high[1], 0.5), mix(low[2], high[2], 0.5)];
  }

  get diagonalM() {
    return magnitude(subtract(...this.bounds));
  }

  /** How far a coarse grid may be from the true ground. */
  get uncertaintyM() {
    return Math.max((this.grid?.step_m ?? 0) - FINEST_STEP_M, 0);
  }

  /**
   * The height below a point. NaN in a void, outside the terrain, and far from the grid.
   * @param {Vec3} point
   */
  heightM([x, y]) {
    if (!this.grid) return NaN;
    const { corner, step_m: stepM, columns, heights } = this.grid;
    const column = (x - corner[0]) / stepM;
    const row = (y - corner[1]) / stepM;
    const middle = (columns - 1) / 2;
    if (Math.max(Math.abs(column - middle), Math.abs(row - middle)) > middle + MAX_STEPS_OUTSIDE) return NaN;
    return bilinear(heights.map((height) => height ?? NaN), columns, [column, row]);
  }

  /**
   * The distance from the eye to the terrain below it, or to the nearest edge of the terrain.
   * @param {Viewpoint} viewpoint
   */
  clearanceM(viewpoint) {
    const { eye, orthographic_height_m: orthographicHeightM } = viewpoint.camera;
    const [low, high] = this.bounds;
    const heightM = this.heightM(eye);
    const z = Number.isNaN(heightM) ? this.center[2] : heightM;
    const nearest = viewpoint.toRelative([clamp(eye[0], low[0], high[0]), clamp(eye[1], low[1], high[1]), z]);
    return orthographicHeightM ?? magnitude(nearest);
  }
}
