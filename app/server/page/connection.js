// The WebSocket to the render server. It acknowledges each message, connects again by itself, and finds out why it
// cannot. The server remembers nothing: the first view of each connection is all that it needs.

import { decodePicture } from "./protocol.js";
import { openSocket } from "./socket.js";
/** @import { OpenedSocket } from "./socket.js" */
/** @import { DecodedPicture, PageMessage, ServerMessage, ViewMessage } from "./protocol.js" */

/** @typedef {"lost" | "unreachable" | "outdated" | "full" | "blocked" | "noDevice" | "noScene" | "refused"} Problem */

/**
 * @typedef {object} ConnectionListener
 * @property {() => ViewMessage} currentView
 * @property {(message: ServerMessage) => void} onMessage
 * @property {(picture: DecodedPicture) => void} onPicture
 * @property {(problem: Problem) => void} onProblem
 */

/** @type {Record<number, Problem | undefined>} */
const PROBLEM_BY_CLOSE_CODE = { 4000: "refused", 4001: "full", 4002: "noDevice", 4004: "noScene" };
/** The server sends something every five seconds, so a longer silence means that the link is broken. */
const MAX_SILENCE_MS = 20_000;
/** A page in the background gives up its place on the server after this long, until it is shown again. */
const MAX_BACKGROUND_MS = 60_000;
const FIRST_RETRY_MS = 200;
const MAX_RETRY_MS = 5000;

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  #listener;
  /** The number of attempts since a picture last arrived. */
  #failures = 0;
  /** Waits for the next attempt, or for the next message. */
  #timer = 0;
  #isStopped = true;

  /** @param {ConnectionListener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** Holds a place on the server only while the page is shown, and for a while after. */
  followVisibility() {
    let backgroundTimer = 0;
    document.addEventListener("visibilitychange", () => {
      clearTimeout(backgroundTimer);
      if (document.hidden) backgroundTimer = setTimeout(() => this.stop(), MAX_BACKGROUND_MS);
      else this.start();
    });
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /** @param {PageMessage} message Dropped if there is no connection. */
  send(message) {
    if (this.isOpen) this.#socket?.send(JSON.stringify(message));
  }

  /** Connects now, unless there is a connection or an attempt already. */
  start() {
    if (!this.#socket) this.adopt(openSocket(this.#listener.currentView()));
  }

  /** @param {OpenedSocket} opened */
  adopt({ socket, events }) {
    this.#isStopped = false;
    this.#socket = socket;
    let handled = Promise.resolve();
    /** @param {MessageEvent | CloseEvent} event */
    const handleEvent = (event) => {
      if (event instanceof CloseEvent) return this.#drop(socket, PROBLEM_BY_CLOSE_CODE[event.code]);
      this.#expectMessage(socket);
      handled = handled.then(() => this.#handle(socket, event.data)).catch((error) => {
        console.error(error);
        this.#drop(socket, "refused");
      });
    };
    socket.onmessage = socket.onclose = handleEvent;
    this.#expectMessage(socket);
    events.splice(0).forEach(handleEvent);
  }

  /** Closes the connection, and makes no more attempts. */
  stop() {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    this.#socket?.close();
    this.#socket = null;
  }

  /** @param {WebSocket} socket */
  #expectMessage(socket) {
    if (socket !== this.#socket) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#drop(socket, "lost"), MAX_SILENCE_MS);
  }

  /**
   * A message is acknowledged once the one before it is decoded, so that a slow phone is sent less.
   * @param {WebSocket} socket
   * @param {string | ArrayBuffer} data
   */
  async #handle(socket, data) {
    if (socket === this.#socket) this.send({ type: "ack" });
    const picture = typeof data === "string" ? null : await decodePicture(data);
    if (socket !== this.#socket) return;
    if (picture) {
      this.#failures = 0;
      this.#listener.onPicture(picture);
    } else {
      this.#listener.onMessage(JSON.parse(String(data)));
    }
  }

  /**
   * @param {WebSocket} socket
   * @param {Problem | undefined} known
   */
  async #drop(socket, known) {
    if (socket !== this.#socket) return;
    this.#socket = null;
    clearTimeout(this.#timer);
    socket.close();
    // A single failure is usually a server behind a proxy that has gone, and the next attempt reaches another.
    const problem = known ?? (this.#failures === 0 ? "lost" : await diagnose(this.#failures));
    if (this.#socket || this.#isStopped) return;
    this.#listener.onProblem(problem);
    const delayMs = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, MAX_RETRY_MS);
    // The random part keeps the visitors of a restarted server from all coming at once.
    if (problem !== "outdated") this.#timer = setTimeout(() => this.start(), delayMs * (0.75 + Math.random() / 2));
  }
}

/**
 * A browser does not say why a WebSocket was refused, so this asks for the page again.
 * @param {number} failures
 * @returns {Promise<Problem>}
 */
async function diagnose(failures) {
  const request = fetch(".", { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(MAX_RETRY_MS) });
  const status = await request.then((response) => response.status, () => 0);
  if ([401, 403, 404].includes(status)) return "outdated";
  if ([429, 503].includes(status)) return "full";
  if (status === 200) return failures < 3 ? "lost" : "blocked";
  return "unreachable";
}
