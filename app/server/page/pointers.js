// Turns the mouse, the wheel and fingers into camera movements and clicks.

import { beginPan, look, orbit } from "./movements.js";
import { RADIANS_PER_DEGREE, pixelDistance, wrapDegrees } from "./vectors.js";
/** @import { Navigation } from "./navigation.js" */
/** @import { Vec2 } from "./vectors.js" */

/** @typedef {(pixels: Vec2[]) => void} Gesture Follows the pointers that are down. */

const DEGREES_PER_PX = 0.3;
/** The change in the logarithm of the camera's distance, for each pixel of scrolling. */
const ZOOM_PER_PX = 0.002;
const PX_PER_WHEEL_LINE = 33;
/** A press that moves less than this is a click. A finger is less steady than a mouse. */
const CLICK_SLOP_PX = { mouse: 3, touch: 8 };
const DOUBLE_CLICK_MS = 280;
const DOUBLE_CLICK_ZOOM = 0.4;
/** Two fingers move this far before they count as a tilt or as a pinch. */
const TWO_FINGER_SLOP_PX = 10;

/**
 * @param {HTMLElement} view
 * @param {Navigation} navigation
 * @param {(pixel: Vec2) => void} onClick
 */
export function listenToPointers(view, navigation, onClick) {
  /** @type {Map<number, Vec2>} */
  const pointers = new Map();
  /** @type {Gesture | null} */
  let gesture = null;
  /** @type {Vec2 | null} Where the press began, while it can still be a click. */
  let pressedAt = null;
  const click = distinguishClicks(onClick, (pixel) => {
    if (navigation.mode === "walk") onClick(pixel);
    else navigation.flyTo(navigation.zoomed(navigation.pivotAt(pixel), DOUBLE_CLICK_ZOOM).camera, navigation.mode);
  });

  /** @param {PointerEvent} event */
  const restartGesture = (event) => {
    const [first, second] = pointers.values();
    gesture = second ? beginTwoFingers(navigation, first, second) : first ? beginDrag(navigation, first, event) : null;
  };
  view.addEventListener("pointerdown", (event) => {
    view.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pixelOfEvent(event));
    pressedAt = pointers.size === 1 ? pixelOfEvent(event) : null;
    restartGesture(event);
  });
  view.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    pointers.set(event.pointerId, pixelOfEvent(event));
    const slopPx = event.pointerType === "mouse" ? CLICK_SLOP_PX.mouse : CLICK_SLOP_PX.touch;
    if (pressedAt && pixelDistance(pressedAt, pixelOfEvent(event)) < slopPx) return;
    pressedAt = null;
    gesture?.([...pointers.values()]);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    view.addEventListener(type, (event) => {
      if (!pointers.delete(event.pointerId)) return;
      if (pressedAt && type === "pointerup" && event.button === 0) click(pressedAt);
      pressedAt = null;
      restartGesture(event);
    });
  }
  view.addEventListener("contextmenu", (event) => event.preventDefault());
  view.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (gesture) return;
    // A pinch on a trackpad arrives as small steps of the wheel, with the control key.
    const scale = (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PX_PER_WHEEL_LINE) * (event.ctrlKey ? 5 : 1);
    const factor = Math.exp(event.deltaY * scale * ZOOM_PER_PX);
    navigation.move(navigation.zoomed(navigation.pivotAt(pixelOfEvent(event)), factor));
  }, { passive: false });
}

/**
 * The view fills the window, so the two have the same coordinates.
 * @type {(event: MouseEvent) => Vec2}
 */
const pixelOfEvent = (event) => [event.clientX, event.clientY];

/**
 * @param {(pixel: Vec2) => void} onSingle
 * @param {(pixel: Vec2) => void} onDouble
 * @returns {(pixel: Vec2) => void}
 */
function distinguishClicks(onSingle, onDouble) {
  /** @type {{ pixel: Vec2, timer: number } | null} */
  let waiting = null;
  return (pixel) => {
    const first = waiting;
    waiting = null;
    clearTimeout(first?.timer);
    if (first && pixelDistance(first.pixel, pixel) < 3 * CLICK_SLOP_PX.touch) return onDouble(pixel);
    if (first) onSingle(first.pixel);
    const finish = () => {
      waiting = null;
      onSingle(pixel);
    };
    waiting = { pixel, timer: setTimeout(finish, DOUBLE_CLICK_MS) };
  };
}

/**
 * @param {Navigation} navigation
 * @param {Vec2} start
 * @param {PointerEvent} event
 * @returns {Gesture}
 */
function beginDrag(navigation, start, event) {
  const pivot = navigation.pivotAt(start);
  const isOrbit = event.button > 0 || event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
  if (!navigation.isFirstPerson && !isOrbit) {
    const pan = beginPan(navigation.viewpoint, start, pivot);
    return ([pixel]) => navigation.move(pan(pixel));
  }
  // A mouse turns the head, as in the window. A finger drags the picture, as in a panorama.
  const lookPerPx = (event.pointerType === "mouse" ? 1.5 : -1) / navigation.viewpoint.focalPx / RADIANS_PER_DEGREE;
  const degreesPerPx = navigation.isFirstPerson ? lookPerPx : DEGREES_PER_PX;
  let previous = start;
  return ([pixel]) => {
    /** @type {Vec2} */
    const degrees = [(pixel[0] - previous[0]) * degreesPerPx, (previous[1] - pixel[1]) * degreesPerPx];
    previous = pixel;
    const { viewpoint } = navigation;
    navigation.move(navigation.isFirstPerson ? look(viewpoint, degrees) : orbit(viewpoint, pivot, degrees));
  };
}

/**
 * Two fingers that slide up or down side by side tilt the view. Otherwise they zoom, turn and move it together.
 * @param {Navigation} navigation
 * @param {Vec2} first
 * @param {Vec2} second
 * @returns {Gesture}
 */
function beginTwoFingers(navigation, first, second) {
  let previous = describeFingers(first, second);
  const pivot = navigation.pivotAt(previous.middle);
  /** @type {boolean | null} */
  let isTilt = null;
  return ([a, b]) => {
    const now = describeFingers(a, b);
    if (isTilt === null) {
      const moves = [pixelDistance(a, first), pixelDistance(b, second)];
      // Each finger has its own events, so the second may be about to follow the first.
      if (Math.min(...moves) < TWO_FINGER_SLOP_PX / 2 && Math.max(...moves) < 3 * TWO_FINGER_SLOP_PX) return;
      const areSideBySide = Math.abs(first[0] - second[0]) > Math.abs(first[1] - second[1]);
      const rises = [(first[1] - a[1]) / moves[0], (second[1] - b[1]) / moves[1]];
      isTilt = areSideBySide && rises[0] * rises[1] > 0.6;
    }
    if (isTilt) {
      /** @type {Vec2} */
      const degrees = [0, (previous.middle[1] - now.middle[1]) * DEGREES_PER_PX];
      if (!navigation.isFirstPerson) navigation.move(orbit(navigation.viewpoint, pivot, degrees));
    } else if (!navigation.isStanding) {
      const zoomed = navigation.zoomed(pivot, previous.spreadPx / now.spreadPx);
      const turned = orbit(zoomed, pivot, [wrapDegrees(previous.degrees - now.degrees), 0]);
      navigation.move(beginPan(turned, previous.middle, pivot)(now.middle));
    }
    previous = now;
  };
}

/** @type {(a: Vec2, b: Vec2) => { middle: Vec2, spreadPx: number, degrees: number }} */
const describeFingers = (a, b) => ({
  middle: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2],
  spreadPx: Math.max(pixelDistance(a, b), 1),
  degrees: Math.atan2(b[1] - a[1], b[0] - a[0]) / RADIANS_PER_DEGREE,
});
