// Camera movements, each a function from one viewpoint to the next. They behave as the window's do, which are in
// app/engine/src/navigation/.

import { RADIANS_PER_DEGREE, add, clamp, dot, magnitude, mix, normalized, scaled, subtract } from "./vectors.js";
import { wrapDegrees } from "./vectors.js";
/** @import { Camera } from "./protocol.js" */
/** @import { Vec2, Vec3 } from "./vectors.js" */
/** @import { Viewpoint } from "./viewpoint.js" */

/** Below this angle under the horizon, a pixel spans so much terrain that a dragged point cannot follow it exactly. */
const MIN_DRAG_ANGLE = 7 * RADIANS_PER_DEGREE;
const MIN_ZOOM_DISTANCE_M = 2;
const MAX_PITCH = 89.9;
const MAX_ORBIT_PITCH = 30;
/** The height of a flight's arc, as a fraction of its horizontal distance. */
const ARC_HEIGHT_FRACTION = 0.2;

/**
 * Begins a pan that keeps `point`, which `start` shows at `pixel`, under the pointer.
 * @param {Viewpoint} start
 * @param {Vec2} pixel
 * @param {Vec3} point
 * @returns {(pointer: Vec2) => Viewpoint}
 */
export function beginPan(start, pixel, point) {
  const relative = start.toRelative(point);
  // A point that is level with the eye, or above it, is dragged as if it were slightly below the eye.
  const depthM = Math.max(-relative[2], (magnitude(relative) * Math.sin(MIN_DRAG_ANGLE)) / 4);
  /** @param {Vec2} pointer */
  const offsetInPlane = (pointer) => {
    if (start.isOrthographic) return slideToEyeLevel(start, start.unproject(pointer, 0));
    const [x, y, z] = start.unproject(pointer, 1);
    const depression = Math.max(Math.atan2(-z, Math.hypot(x, y)), -MIN_DRAG_ANGLE);
    const clamped = Math.max(depression, MIN_DRAG_ANGLE);
    const distance = 1 / Math.tan(clamped) + (clamped - depression) / Math.sin(MIN_DRAG_ANGLE) ** 2;
    return scaled(normalized([x, y, 0]), distance * depthM);
  };
  return (pointer) => start.withPointAt(point, add(relative, subtract(offsetInPlane(pointer), offsetInPlane(pixel))));
}

/**
 * Orbits `pivot`, which stays at the same pixel. A map view turns but does not tilt.
 * @param {Viewpoint} viewpoint
 * @param {Vec3} pivot
 * @param {Vec2} degrees The changes of heading and of pitch.
 */
export function orbit(viewpoint, pivot, degrees) {
  const { heading, pitch } = viewpoint.camera;
  const [lowest, highest] = viewpoint.isOrthographic ? [-90, pitch === -90 ? -90 : 0] : [-MAX_PITCH, MAX_ORBIT_PITCH];
  const turned = viewpoint.with({
    heading: wrapDegrees(heading + degrees[0]),
    pitch: clamp(pitch + degrees[1], Math.min(pitch, lowest), Math.max(pitch, highest)),
  });
  const relative = turned.fromView(viewpoint.toView(viewpoint.toRelative(pivot)));
  return turned.withPointAt(pivot, turned.isOrthographic ? slideToEyeLevel(turned, relative) : relative);
}

/**
 * Multiplies the distance from `pivot`, or the orthographic height, by `factor`. The pivot stays at the same pixel.
 * @param {Viewpoint} viewpoint
 * @param {Vec3} pivot
 * @param {number} factor
 * @param {number} farthestM
 */
export function zoom(viewpoint, pivot, factor, farthestM) {
  const relative = viewpoint.toRelative(pivot);
  const oldM = viewpoint.camera.orthographic_height_m ?? magnitude(relative);
  const newM = clamp(oldM * factor, Math.min(MIN_ZOOM_DISTANCE_M, oldM), Math.max(farthestM, oldM));
  const moved = scaled(relative, newM / (oldM || 1));
  if (!viewpoint.isOrthographic) return viewpoint.withPointAt(pivot, moved);
  return viewpoint.with({ orthographic_height_m: newM }).withPointAt(pivot, slideToEyeLevel(viewpoint, moved));
}

/**
 * Turns the camera where it is.
 * @param {Viewpoint} viewpoint
 * @param {Vec2} degrees The changes of heading and of pitch.
 */
export function look(viewpoint, degrees) {
  const { heading, pitch } = viewpoint.camera;
  return viewpoint.with({
    heading: wrapDegrees(heading + degrees[0]),
    pitch: clamp(pitch + degrees[1], -MAX_PITCH, MAX_PITCH),
  });
}

/**
 * A perspective view that shows `pivot` at its centre, at the scale that it has in an orthographic view.
 * @param {Viewpoint} orthographic
 * @param {Vec3} pivot
 */
export function inPerspective(orthographic, pivot) {
  const pitch = Math.max(orthographic.camera.pitch, -MAX_PITCH);
  const perspective = orthographic.with({ orthographic_height_m: null, shift: [0, 0], pitch });
  return perspective.withPointAt(pivot, scaled(perspective.forward, perspective.focalPx / orthographic.focalPx));
}

/**
 * A smooth movement between two cameras of the same projection. It arcs upward, so that both places show on the way.
 * @param {Camera} from
 * @param {Camera} to
 * @returns {{ durationSecs: number, cameraAt: (fraction: number) => Camera }}
 */
export function planFlight(from, to) {
  const travel = subtract(to.eye, from.eye);
  const isOrthographic = to.orthographic_height_m !== null;
  const zoomM = (to.orthographic_height_m ?? 0) - (from.orthographic_height_m ?? 0);
  const climbM = isOrthographic ? zoomM : travel[2];
  const arcM = Math.max(ARC_HEIGHT_FRACTION * Math.hypot(travel[0], travel[1]) - Math.abs(climbM) / 2, 0);
  return {
    durationSecs: Math.min(0.4 + 0.13 * Math.log1p(Math.hypot(...travel, zoomM)), 2),
    cameraAt(fraction) {
      if (fraction >= 1) return to;
      // Perlin's smootherstep.
      const eased = fraction ** 3 * (10 + fraction * (6 * fraction - 15));
      const liftM = arcM * 4 * eased * (1 - eased);
      return {
        eye: add(add(from.eye, scaled(travel, eased)), [0, 0, isOrthographic ? 0 : liftM]),
        heading: wrapDegrees(from.heading + wrapDegrees(to.heading - from.heading) * eased),
        pitch: mix(from.pitch, to.pitch, eased),
        roll: wrapDegrees(from.roll + wrapDegrees(to.roll - from.roll) * eased),
        fov: mix(from.fov, to.fov, eased),
        shift: [mix(from.shift[0], to.shift[0], eased), mix(from.shift[1], to.shift[1], eased)],
        orthographic_height_m: isOrthographic ? (from.orthographic_height_m ?? 0) + zoomM * eased + liftM : null,
        exaggeration: to.exaggeration,
      };
    },
  };
}

/**
 * Moves a relative point along an orthographic view's axis, which keeps its pixel, until it is at the eye's height.
 * In a nearly level view that could be very far, so the point is moved to a view z of zero instead.
 * @param {Viewpoint} viewpoint
 * @param {Vec3} relative
 */
function slideToEyeLevel({ forward }, relative) {
  const isNearlyLevel = Math.abs(forward[2]) < Math.sin(MIN_DRAG_ANGLE);
  return subtract(relative, scaled(forward, isNearlyLevel ? dot(relative, forward) : relative[2] / forward[2]));
}
