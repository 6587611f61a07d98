// A camera's transforms and projection. They match the server's, in render/plan/src/viewpoint/.
//
// Relative coordinates are metres from the eye along the scene's axes, after exaggeration and curvature. View
// coordinates are those rotated so that x is right, y is down and z is forward. Pixels are CSS pixels.

import { RADIANS_PER_DEGREE, add, cross, dot, scaled, subtract } from "./vectors.js";
/** @import { Camera } from "./protocol.js" */
/** @import { Vec2, Vec3 } from "./vectors.js" */

const NEAR_M = 0.05;

export class Viewpoint {
  /**
   * @param {Camera} camera
   * @param {Vec2} size
   * @param {number} sceneBend
   */
  constructor(camera, size, sceneBend) {
    this.camera = camera;
    this.size = size;
    this.sceneBend = sceneBend;
    this.isOrthographic = camera.orthographic_height_m !== null;
    this.bend = this.isOrthographic ? 0 : sceneBend;
    /** The pixels for each unit of a tangent or, in an orthographic view, for each metre. */
    this.focalPx = size[1] / (camera.orthographic_height_m ?? 2 * Math.tan((camera.fov * RADIANS_PER_DEGREE) / 2));
    const [shiftX, shiftY] = this.isOrthographic ? [0, 0] : camera.shift;
    /** @type {Vec2} The pixel through which the camera's axis passes. */
    this.principalPoint = [size[0] / 2 - shiftX * this.focalPx, size[1] / 2 + shiftY * this.focalPx];

    const [heading, pitch, roll] = [camera.heading, camera.pitch, camera.roll].map((a) => a * RADIANS_PER_DEGREE);
    /** @type {Vec3} */
    this.forward = [Math.sin(heading) * Math.cos(pitch), Math.cos(heading) * Math.cos(pitch), Math.sin(pitch)];
    /** @type {Vec3} The direction to the right, before roll. */
    this.levelRight = [Math.cos(heading), -Math.sin(heading), 0];
    const levelDown = cross(this.forward, this.levelRight);
    this.right = add(scaled(this.levelRight, Math.cos(roll)), scaled(levelDown, Math.sin(roll)));
    this.down = cross(this.forward, this.right);
  }

  /** @returns {Vec2} */
  get center() {
    return [this.size[0] / 2, this.size[1] / 2];
  }

  /** @param {Partial<Camera>} changes */
  with(changes) {
    return new Viewpoint({ ...this.camera, ...changes }, this.size, this.sceneBend);
  }

  /**
   * Moves the camera, without turning it, so that a scene point has these relative coordinates.
   * @param {Vec3} point
   * @param {Vec3} relative
   */
  withPointAt(point, relative) {
    return this.with({ eye: subtract(point, subtract(this.toScene(relative), this.camera.eye)) });
  }

  /** @type {(point: Vec3) => Vec3} */
  toRelative(point) {
    const [x, y, z] = subtract(point, this.camera.eye);
    return [x, y, z * this.camera.exaggeration - this.bend * (x * x + y * y)];
  }

  /** @type {(relative: Vec3) => Vec3} */
  toScene([x, y, z]) {
    return add(this.camera.eye, [x, y, (z + this.bend * (x * x + y * y)) / this.camera.exaggeration]);
  }

  /** @type {(relative: Vec3) => Vec3} */
  toView(relative) {
    return [dot(relative, this.right), dot(relative, this.down), dot(relative, this.forward)];
  }

  /** @type {(inView: Vec3) => Vec3} */
  fromView([x, y, z]) {
    return add(add(scaled(this.right, x), scaled(this.down, y)), scaled(this.forward, z));
  }

  /**
   * The relative coordinates of the point on a pixel's ray whose view z is `distanceM`.
   * @param {Vec2} pixel
   * @param {number} distanceM
   */
  unproject(pixel, distanceM) {
    const mPerPx = (this.isOrthographic ? 1 : distanceM) / this.focalPx;
    const [x, y] = this.principalPoint;
    return this.fromView([(pixel[0] - x) * mPerPx, (pixel[1] - y) * mPerPx, distanceM]);
  }

  /**
   * The pixel of a scene point, which may be outside the picture. Null if the point is behind the eye.
   * @param {Vec3} point
   * @returns {Vec2 | null}
   */
  pixelOf(point) {
    const [x, y, z] = this.toView(this.toRelative(point));
    if (!this.isOrthographic && z < NEAR_M) return null;
    const pxPerM = this.focalPx / (this.isOrthographic ? 1 : z);
    return [this.principalPoint[0] + x * pxPerM, this.principalPoint[1] + y * pxPerM];
  }
}
