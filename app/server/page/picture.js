// One picture from the server, as a surface in the scene: each of its depths gives a point.

import { bilinear, clamp, magnitude, mix, subtract } from "./vectors.js";
import { Viewpoint } from "./viewpoint.js";
/** @import { DecodedPicture } from "./protocol.js" */
/** @import { Vec2, Vec3 } from "./vectors.js" */

/** The rounds in which picking follows a ray from the live camera to the surface. */
const PICKING_ROUNDS = 5;

export class Picture {
  /**
   * @param {DecodedPicture} decoded
   * @param {number} sceneBend
   */
  constructor({ header, image, depths }, sceneBend) {
    this.header = header;
    this.image = image;
    this.depths = depths;
    /** Only its axes and its eye are used, because `header.window` gives the projection. */
    this.viewpoint = new Viewpoint(header.camera, [1, 1], sceneBend);
    // A sample of the depths is enough for the figures below.
    const sample = depths.filter((depth, index) => index % 7 === 0 && !Number.isNaN(depth));
    const distancesM = sample.map((depth) => this.#distanceM(depth)).sort();
    /** A distance that most of the surface is beyond. Undefined if the picture is all sky. */
    this.nearM = distancesM.at(distancesM.length / 4);
    /** The depth at which the sky is drawn. */
    this.skyDepth = this.viewpoint.isOrthographic ? (distancesM.at(-1) ?? 0) : 0;
  }

  /**
   * How far the camera has moved since this picture, as a fraction of the distance of what it shows. Turning the
   * camera where it is distorts nothing, and so does not count.
   * @param {Viewpoint} live
   */
  parallaxFrom(live) {
    const own = this.viewpoint;
    if (own.isOrthographic !== live.isOrthographic) return Infinity;
    const zoomed = Math.abs(Math.log(live.focalPx / live.size[1] / own.focalPx));
    if (own.isOrthographic) return Math.max(zoomed / 4, magnitude(subtract(live.forward, own.forward)));
    return Math.max(zoomed / 4, magnitude(own.toRelative(live.camera.eye)) / (this.nearM ?? Infinity));
  }

  /**
   * The view z of a scene point, and that of the surface on the same ray. Null outside the picture.
   * @param {Vec3} point
   */
  compare(point) {
    const { window: [left, top, right, bottom], depth: { columns, rows } } = this.header;
    const [x, y, pointM] = this.viewpoint.toView(this.viewpoint.toRelative(point));
    if (!this.viewpoint.isOrthographic && pointM <= 0) return null;
    const divisor = this.viewpoint.isOrthographic ? 1 : pointM;
    const u = (x / divisor - left) / (right - left);
    const v = (y / divisor - top) / (bottom - top);
    if (clamp(u, 0, 1) !== u || clamp(v, 0, 1) !== v) return null;
    const surfaceM = this.#distanceM(bilinear(this.depths, columns, [u * (columns - 1), v * (rows - 1)]));
    const scale = this.viewpoint.isOrthographic ? 1 : surfaceM;
    const relative = this.viewpoint.fromView([mix(left, right, u) * scale, mix(top, bottom, v) * scale, surfaceM]);
    return { pointM, surfaceM, surface: this.viewpoint.toScene(relative) };
  }

  /**
   * The point of the surface at a pixel of the live camera. Null in the sky, and outside the picture.
   * @param {Viewpoint} live
   * @param {Vec2} pixel
   */
  pick(live, pixel) {
    if (this.nearM === undefined) return null;
    let point = live.toScene(live.unproject(pixel, this.nearM));
    for (let round = 0; round < PICKING_ROUNDS; round++) {
      const hit = this.compare(point);
      if (!hit || Number.isNaN(hit.surfaceM)) return null;
      const distanceM = live.toView(live.toRelative(hit.surface))[2];
      if (!live.isOrthographic && distanceM <= 0) return null;
      point = live.toScene(live.unproject(pixel, distanceM));
    }
    return point;
  }

  /** @param {number} depth */
  #distanceM(depth) {
    return this.viewpoint.isOrthographic ? depth : 1 / depth;
  }
}
