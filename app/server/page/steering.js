// The held keys, and the joystick that takes their place on a touch screen.

import { element } from "./dom.js";
/** @import { Steering } from "./navigation.js" */
/** @import { Vec2 } from "./vectors.js" */

/** The joystick's knob moves this far from its centre. At the rim, the movement is fast. */
const JOYSTICK_RADIUS_PX = 40;

/** The keys for the positive and the negative direction of each axis, by their place on the keyboard. */
const AXIS_KEYS = {
  right: [["KeyD", "ArrowRight"], ["KeyA", "ArrowLeft"]],
  forward: [["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"]],
  up: [["KeyE", "PageUp"], ["KeyQ", "PageDown"]],
  turn: [["KeyL"], ["KeyJ"]],
  tilt: [["KeyI"], ["KeyK"]],
};

export class SteeringInput {
  /** @type {Set<string>} */
  #held = new Set();
  /** @type {Set<string>} The keys pressed since the last frame, so that a short press counts on a slow device too. */
  #pressed = new Set();
  #isShiftDown = false;
  /** @type {Vec2 | null} Right and forward, in radii of the joystick. */
  #stick = null;

  /** @param {() => void} onStart */
  constructor(onStart) {
    const codes = Object.values(AXIS_KEYS).flat(2);
    addEventListener("keydown", (event) => {
      this.#isShiftDown = event.shiftKey;
      if (!codes.includes(event.code) || !isForView(event)) return;
      event.preventDefault();
      this.#held.add(event.code);
      this.#pressed.add(event.code);
      onStart();
    });
    addEventListener("keyup", (event) => {
      this.#isShiftDown = event.shiftKey;
      this.#held.delete(event.code);
    });
    addEventListener("blur", () => this.#held.clear());
    this.#listenToJoystick(onStart);
  }

  /**
   * The steering for one frame. Null if nothing is held.
   * @returns {Steering | null}
   */
  take() {
    const down = new Set([...this.#held, ...this.#pressed]);
    this.#pressed.clear();
    if (this.#stick) return { travel: [...this.#stick, 0], turn: [0, 0], isFast: Math.hypot(...this.#stick) > 1 };
    if (down.size === 0) return null;
    /** @param {string[][]} keys */
    const axis = ([positive, negative]) =>
      Number(positive.some((code) => down.has(code))) - Number(negative.some((code) => down.has(code)));
    const { right, forward, up, turn, tilt } = AXIS_KEYS;
    const isFast = this.#isShiftDown;
    return { travel: [axis(right), axis(forward), axis(up)], turn: [axis(turn), axis(tilt)], isFast };
  }

  /** @param {() => void} onStart */
  #listenToJoystick(onStart) {
    const joystick = element("joystick");
    const knob = element("knob");
    /** @param {PointerEvent} event */
    const follow = (event) => {
      if (!joystick.hasPointerCapture(event.pointerId)) return;
      const { x, y, width, height } = joystick.getBoundingClientRect();
      const right = event.clientX - x - width / 2;
      const down = event.clientY - y - height / 2;
      const shrink = Math.min(JOYSTICK_RADIUS_PX / Math.hypot(right, down), 1);
      knob.style.translate = `${right * shrink}px ${down * shrink}px`;
      this.#stick = [right / JOYSTICK_RADIUS_PX, -down / JOYSTICK_RADIUS_PX];
      onStart();
    };
    joystick.addEventListener("pointerdown", (event) => {
      joystick.setPointerCapture(event.pointerId);
      follow(event);
    });
    joystick.addEventListener("pointermove", follow);
    joystick.addEventListener("lostpointercapture", () => {
      knob.style.translate = "";
      this.#stick = null;
    });
  }
}

/**
 * Whether a key is meant for the view, and not for the browser, a text field or a panel that scrolls.
 * @param {KeyboardEvent} event
 */
export function isForView({ ctrlKey, metaKey, altKey, target, code }) {
  const keptBy = /^(Arrow|Page)/.test(code) ? ".panel" : "input[type=text]";
  return !ctrlKey && !metaKey && !altKey && !(target instanceof Element && target.closest(keptBy));
}
