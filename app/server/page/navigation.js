// The live camera: its mode, its flights, and the movements that pointers and keys ask for.

import { beginPan, inPerspective, look, orbit, planFlight, zoom } from "./movements.js";
import { RADIANS_PER_DEGREE, add, clamp, cross, magnitude, normalized, scaled, subtract } from "./vectors.js";
/** @import { Ground } from "./ground.js" */
/** @import { PictureStack } from "./picture-stack.js" */
/** @import { Camera } from "./protocol.js" */
/** @import { Vec2, Vec3 } from "./vectors.js" */
/** @import { Viewpoint } from "./viewpoint.js" */

/** @typedef {"orbit" | "fly" | "walk"} Mode */

/**
 * What the held keys and the joystick ask for. Each number is from -1 to 1.
 * @typedef {object} Steering
 * @property {Vec3} travel Right, forward and up.
 * @property {Vec2} turn Right and up.
 * @property {boolean} isFast
 */

const EYE_HEIGHT_M = 1.7;
const MIN_CLEARANCE_M = 1.5;
const WALKING_M_PER_S = 1.5;
const MIN_FLIGHT_M_PER_S = 8;
const FAST_FACTOR = 4;
const TURN_DEGREES_PER_S = 60;
const WALL_CLEARANCE_M = 0.6;
const MAX_ZOOM_OUT_DIAGONALS = 5;
/** A pivot in the sky is at most this many times as far away as the nearest terrain. */
const MAX_SKY_PIVOT_RATIO = 30;

export class Navigation {
  /** @type {Mode} */
  mode = "orbit";
  /** Whether the visitor has chosen a place to stand in walk mode. Until then, the camera orbits. */
  isStanding = false;
  /** @type {(ReturnType<typeof planFlight> & { startMs: number }) | null} */
  #flight = null;
  /** Whether the visitor has moved the camera. A camera that the analyst placed is not raised above the ground. */
  #hasMoved = false;
  #pictures;
  #ground;
  #onChange;

  /**
   * @param {Viewpoint} viewpoint
   * @param {PictureStack} pictures
   * @param {Ground} ground
   * @param {() => void} onChange
   */
  constructor(viewpoint, pictures, ground, onChange) {
    this.viewpoint = viewpoint;
    this.#pictures = pictures;
    this.#ground = ground;
    this.#onChange = onChange;
  }

  /** Whether a drag turns the camera where it is. */
  get isFirstPerson() {
    return this.mode === "fly" || this.isStanding;
  }

  get isInFlight() {
    return this.#flight !== null;
  }

  /** @param {Mode} mode */
  setMode(mode) {
    this.isStanding &&= mode === "walk";
    this.mode = mode;
    // Flying and walking need perspective.
    if (mode !== "orbit" && this.viewpoint.isOrthographic) this.move(inPerspective(this.viewpoint, this.pivotAt()));
    this.#onChange();
  }

  /**
   * Moves the camera as the visitor asks, but keeps it above the ground.
   * @param {Viewpoint} viewpoint
   */
  move(viewpoint) {
    this.#flight = null;
    this.#hasMoved = true;
    this.viewpoint = viewpoint;
    this.followGround();
    this.#onChange();
  }

  /** Keeps a walker on the ground, and any other camera above it. */
  followGround() {
    const { eye, exaggeration } = this.viewpoint.camera;
    const groundM = this.#ground.heightM(eye);
    if (Number.isNaN(groundM) || this.#flight || this.viewpoint.isOrthographic) return;
    const lowest = this.#hasMoved ? groundM + MIN_CLEARANCE_M / exaggeration : -Infinity;
    const z = this.isStanding ? groundM + EYE_HEIGHT_M / exaggeration : Math.max(eye[2], lowest);
    // A walker who has just landed still has the coarse grid from the way down.
    if (Math.abs(z - eye[2]) * exaggeration < 0.01 + (this.isStanding ? this.#ground.uncertaintyM : 0)) return;
    this.viewpoint = this.viewpoint.with({ eye: [eye[0], eye[1], z] });
    this.#onChange();
  }

  /**
   * @param {Camera} camera
   * @param {Mode} mode In walk mode, the visitor stands there.
   */
  jumpTo(camera, mode) {
    this.#flight = null;
    this.#hasMoved = false;
    this.mode = mode;
    this.isStanding = mode === "walk";
    this.viewpoint = this.viewpoint.with(camera);
    this.#onChange();
  }

  /**
   * @param {Camera} camera
   * @param {Mode} mode
   */
  flyTo(camera, mode) {
    const from = this.viewpoint;
    this.jumpTo(camera, mode);
    const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (prefersStillness || from.isOrthographic !== this.viewpoint.isOrthographic) return;
    this.viewpoint = from;
    this.#flight = { ...planFlight(from.camera, camera), startMs: performance.now() };
  }

  /**
   * Puts the walker on the ground. The pitch follows the slope ahead, to look up a hillside and not into it.
   * @param {Vec3} feet
   */
  standAt(feet) {
    const { camera } = this.viewpoint;
    const [x, y] = this.viewpoint.pixelOf(feet) ?? this.viewpoint.center;
    const [east, north, rise] = subtract(this.#pictures.pick(this.viewpoint, [x, y - 10]) ?? feet, feet);
    const slope = Math.atan2(rise * camera.exaggeration, Math.hypot(east, north)) / RADIANS_PER_DEGREE;
    const eye = add(feet, [0, 0, EYE_HEIGHT_M / camera.exaggeration]);
    this.flyTo({ ...camera, eye, pitch: clamp(slope, -5, 30), roll: 0 }, "walk");
  }

  /** @param {number} trueNorth */
  faceNorth(trueNorth) {
    /** @type {Vec2} */
    const degrees = [trueNorth - this.viewpoint.camera.heading, 0];
    const turned = this.isFirstPerson ? look(this.viewpoint, degrees) : orbit(this.viewpoint, this.pivotAt(), degrees);
    this.flyTo({ ...turned.camera, roll: 0 }, this.mode === "walk" && !this.isStanding ? "orbit" : this.mode);
  }

  /**
   * The point of the terrain at a pixel. For the sky, a point on its ray at about the distance of the site's centre.
   * @param {Vec2} pixel
   */
  pivotAt(pixel = this.viewpoint.center) {
    const { viewpoint } = this;
    const toCenterM = magnitude(viewpoint.toRelative(this.#ground.center));
    const skyM = Math.min(toCenterM, MAX_SKY_PIVOT_RATIO * this.#ground.clearanceM(viewpoint));
    const inSky = viewpoint.unproject(pixel, viewpoint.isOrthographic ? 0 : skyM);
    return this.#pictures.pick(viewpoint, pixel) ?? viewpoint.toScene(inSky);
  }

  /**
   * @param {Vec3} pivot
   * @param {number} factor
   */
  zoomed(pivot, factor) {
    if (this.isStanding) return this.viewpoint;
    // A long lens needs a greater distance to show the whole site.
    const lensFactor = this.viewpoint.isOrthographic ? 1 : Math.max(this.viewpoint.focalPx / this.viewpoint.size[1], 1);
    return zoom(this.viewpoint, pivot, factor, MAX_ZOOM_OUT_DIAGONALS * lensFactor * this.#ground.diagonalM);
  }

  /**
   * Advances the flight, or applies the steering, for one frame.
   * @param {Steering | null} steering
   * @param {number} secs
   */
  advance(steering, secs) {
    if (steering) {
      this.move(this.isFirstPerson ? this.#steerInPerson(steering, secs) : this.#steerInOrbit(steering, secs));
    } else if (this.#flight) {
      const fraction = (performance.now() - this.#flight.startMs) / 1000 / this.#flight.durationSecs;
      this.viewpoint = this.viewpoint.with(this.#flight.cameraAt(fraction));
      if (fraction >= 1) this.#flight = null;
      this.#onChange();
    }
  }

  /** @type {(steering: Steering, secs: number) => Viewpoint} */
  #steerInOrbit({ travel: [right, forward, up], turn, isFast }, secs) {
    const pivot = this.pivotAt();
    const amount = secs * (isFast ? 2 : 1);
    const degrees = TURN_DEGREES_PER_S * amount;
    const turned = orbit(this.zoomed(pivot, Math.exp(up * amount)), pivot, [turn[0] * degrees, turn[1] * degrees]);
    const [x, y] = turned.center;
    return beginPan(turned, [x, y], pivot)([x - right * y * amount, y + forward * y * amount]);
  }

  /** @type {(steering: Steering, secs: number) => Viewpoint} */
  #steerInPerson({ travel, turn, isFast }, secs) {
    const turned = look(this.viewpoint, [turn[0] * TURN_DEGREES_PER_S * secs, turn[1] * TURN_DEGREES_PER_S * secs]);
    const { eye, exaggeration } = turned.camera;
    const ahead = this.isStanding ? cross([0, 0, 1], turned.levelRight) : turned.forward;
    const across = add(scaled(turned.levelRight, travel[0]), scaled(ahead, travel[1]));
    const direction = normalized(add(across, [0, 0, this.isStanding ? 0 : travel[2]]));
    const mPerS = this.isStanding ? WALKING_M_PER_S : Math.max(this.#ground.clearanceM(turned), MIN_FLIGHT_M_PER_S);
    const [x, y, z] = scaled(direction, Math.min(magnitude(travel), 1) * mPerS * secs * (isFast ? FAST_FACTOR : 1));
    const next = add(eye, [x, y, z / exaggeration]);
    // A walker stops at a wall, at a void, and at the edge of the terrain.
    const isBlocked = () =>
      Number.isNaN(this.#ground.heightM(next)) || this.#pictures.hides(add(next, scaled(direction, WALL_CLEARANCE_M)));
    return this.isStanding && isBlocked() ? turned : turned.with({ eye: next });
  }
}
