// The view: it draws the newest pictures from the live camera in each display frame, and tells the server what the
// visitor wants to see. It holds all of the visitor's state, so any server can take over at any time.

import { Connection } from "./connection.js";
import { elementOfType } from "./dom.js";
import { Ground } from "./ground.js";
import { formatFragment, parseFragment } from "./link.js";
import { Navigation } from "./navigation.js";
import { showNotice } from "./notices.js";
import { drawOverlay } from "./overlay.js";
import { PictureStack } from "./picture-stack.js";
import { Picture } from "./picture.js";
import { firstSocket, pixelRatio, restingView, windowSize } from "./socket.js";
import { SteeringInput } from "./steering.js";
import { magnitude } from "./vectors.js";
import { Viewpoint } from "./viewpoint.js";
import { Warp } from "./warp.js";
/** @import { Marks } from "./overlay.js" */
/** @import { Camera, DecodedPicture, Label, Scene, ServerMessage, ViewMessage } from "./protocol.js" */

/** @typedef {"none" | "moving" | "sharp" | "final"} PictureStage How far the picture of the current view has come. */

/** The camera is at rest when it has not moved for this long. */
const REST_MS = 180;
const MIN_SEND_INTERVAL_MS = 30;
/** A slow frame does not make the camera jump by more than this much steering. */
const MAX_STEP_SECS = 0.25;

/** @type {Camera} */
const UNKNOWN_CAMERA = {
  eye: [0, 0, 0], heading: 0, pitch: 0, roll: 0, fov: 45, shift: [0, 0], orthographic_height_m: null, exaggeration: 1,
};

export class Viewer {
  canvas = elementOfType("view", HTMLCanvasElement);
  /** @type {Scene | null} */
  scene = null;
  /** @type {string[]} The ids of the switches that are off. */
  hidden = [];
  /** @type {Label[]} */
  labels = [];
  /** @type {Marks} */
  marks = { points: [], line: [] };
  /** @type {PictureStage} */
  stage = "none";
  /** @type {((message: ServerMessage) => void)[]} */
  messageListeners = [];
  /** @type {(() => void)[]} Called after each display frame that is drawn, while the canvas can still be read. */
  frameListeners = [];
  #overlay = elementOfType("overlay", HTMLCanvasElement);
  #pictures = new PictureStack();
  #ground = new Ground();
  #steering = new SteeringInput(() => this.redraw());
  /** @type {Warp | null} */
  #warp = null;
  #hasCamera = false;
  /** Counts the changes of the view. */
  #serial = 0;
  /** What the view with that serial number shows, as text. */
  #viewKey = "";
  #isMoving = false;
  #sent = { serial: 0, atMs: 0 };
  #restTimer = 0;
  #isFrameRequested = false;
  /** @type {number | null} When the last frame was drawn, if the camera was being steered in it. */
  #steeredAtMs = null;

  constructor() {
    const viewpoint = new Viewpoint(UNKNOWN_CAMERA, windowSize(), 0);
    this.navigation = new Navigation(viewpoint, this.#pictures, this.#ground, () => this.#changeView());
    this.#followLink();
    // The first WebSocket has asked for this view already.
    this.#serial = 0;
    this.#isMoving = false;
    this.connection = new Connection({
      currentView: () => this.#viewMessage(),
      onMessage: (message) => this.#handleMessage(message),
      onPicture: (picture) => this.#handlePicture(picture),
      onProblem: showNotice,
    });
    addEventListener("hashchange", () => this.#followLink());
    addEventListener("resize", () => this.#setProjection());
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => this.#startWebGl());
  }

  /** Returns false if the browser lacks what the page needs. */
  start() {
    this.connection.adopt(firstSocket);
    const isCapable = "DecompressionStream" in window && this.#startWebGl();
    if (isCapable) this.connection.followVisibility();
    else this.connection.stop();
    return isCapable;
  }

  get link() {
    const { viewpoint, mode, isStanding } = this.navigation;
    const fragment = formatFragment(viewpoint.camera, mode === "walk" && !isStanding ? "orbit" : mode, this.hidden);
    return new URL(fragment, location.href).href;
  }

  /** @param {string[]} hidden */
  setHidden(hidden) {
    this.hidden = hidden;
    this.#changeView();
  }

  /** @param {Marks} marks */
  setMarks(marks) {
    this.marks = marks;
    this.redraw();
  }

  /** Sends the view now. A question about a pixel must follow the view that it refers to. */
  sendView() {
    this.#sent = { serial: this.#serial, atMs: performance.now() };
    this.connection.send(this.#viewMessage());
  }

  redraw() {
    if (!this.#isFrameRequested) requestAnimationFrame((nowMs) => this.#drawFrame(nowMs));
    this.#isFrameRequested = true;
  }

  #startWebGl() {
    const gl = this.canvas.getContext("webgl2", { alpha: false, antialias: false });
    this.#warp = gl && new Warp(gl);
    this.redraw();
    return gl !== null;
  }

  #followLink() {
    const { camera, mode, hidden } = parseFragment(location.hash);
    this.#hasCamera ||= camera !== null;
    if (camera) this.navigation.jumpTo(camera, mode);
    this.setHidden(hidden);
  }

  #setProjection() {
    this.navigation.viewpoint = new Viewpoint(this.navigation.viewpoint.camera, windowSize(), this.scene?.bend ?? 0);
    this.#changeView();
  }

  /** @returns {ViewMessage} */
  #viewMessage() {
    const camera = this.#hasCamera ? this.navigation.viewpoint.camera : null;
    return { ...restingView({ camera, hidden: this.hidden }), serial: this.#serial, is_moving: this.#isMoving };
  }

  /** Returns true if the server would now draw something else than at the last call. */
  #updateViewKey() {
    const previous = this.#viewKey;
    this.#viewKey = JSON.stringify({ ...this.#viewMessage(), serial: 0, is_moving: false });
    return this.#viewKey !== previous;
  }

  #changeView() {
    if (this.#updateViewKey()) {
      this.#serial++;
      this.#isMoving = true;
      if (this.stage !== "none") this.stage = "moving";
    }
    this.redraw();
    clearTimeout(this.#restTimer);
    this.#restTimer = setTimeout(() => {
      this.#isMoving = false;
      this.sendView();
      if (this.#hasCamera) history.replaceState(null, "", this.link);
    }, REST_MS);
  }

  /** @param {ServerMessage} message */
  #handleMessage(message) {
    if (message.type === "scene") {
      const isSameFrame = !this.scene || this.scene.frame === message.frame;
      this.scene = message;
      this.#pictures.expire();
      this.#ground.bounds = message.bounds;
      if (!this.#hasCamera || !isSameFrame) this.navigation.jumpTo(message.opening, "orbit");
      // The server is drawing the opening view already, so taking its camera is no change.
      this.#hasCamera = true;
      this.#updateViewKey();
      this.#setProjection();
    }
    for (const listener of this.messageListeners) listener(message);
  }

  /** @param {DecodedPicture} decoded */
  #handlePicture(decoded) {
    const { kind, view, remaining, labels, ground } = decoded.header;
    this.#pictures.add(new Picture(decoded, this.scene?.bend ?? 0));
    this.labels = labels ?? this.labels;
    this.#ground.grid = ground ?? this.#ground.grid;
    if (kind === "moving") this.stage = kind;
    else if (kind !== "surroundings" && view === this.#serial && remaining === 0) this.stage = kind;
    this.navigation.followGround();
    showNotice(null);
    this.redraw();
  }

  /** @param {number} nowMs */
  #drawFrame(nowMs) {
    const steering = this.scene && this.#steering.take();
    const secs = this.#steeredAtMs === null ? 1 / 60 : Math.min((nowMs - this.#steeredAtMs) / 1000, MAX_STEP_SECS);
    this.#steeredAtMs = steering && nowMs;
    this.navigation.advance(steering, secs);
    this.#isFrameRequested = false;
    if (steering || this.navigation.isInFlight) this.redraw();
    const maySend = performance.now() - this.#sent.atMs >= MIN_SEND_INTERVAL_MS;
    if (maySend && this.#sent.serial !== this.#serial) this.sendView();

    const { viewpoint } = this.navigation;
    const ratio = pixelRatio();
    const [width, height] = viewpoint.size.map((side) => Math.round(side * ratio));
    for (const canvas of [this.canvas, this.#overlay]) {
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    }
    const toCenterM = magnitude(viewpoint.toRelative(this.#ground.center));
    const siteM = 2 * (toCenterM + this.#ground.diagonalM * Math.max(viewpoint.camera.exaggeration, 1));
    this.#warp?.draw(this.#pictures.layers(viewpoint), viewpoint, siteM);
    const context = this.#overlay.getContext("2d");
    if (context) {
      context.setTransform(ratio, 0, 0, ratio, 0, 0);
      context.clearRect(0, 0, ...viewpoint.size);
      drawOverlay(context, viewpoint, this.labels, this.marks);
    }
    for (const listener of this.frameListeners) listener();
  }
}
