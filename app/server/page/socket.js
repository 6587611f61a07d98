// Opens WebSockets to the render server. This module and link.js are at the top of the page, so the first WebSocket
// is opened, and the first picture is drawn, while the rest of the page is still arriving.

import { parseFragment } from "./link.js";
/** @import { Camera, ViewMessage } from "./protocol.js" */
/** @import { Vec2 } from "./vectors.js" */

/** @typedef {{ socket: WebSocket, events: (MessageEvent | CloseEvent)[] }} OpenedSocket Events wait for a handler. */

const MAX_PIXEL_RATIO = 2;

/** @type {() => Vec2} */
export const windowSize = () => [Math.max(innerWidth, 1), Math.max(innerHeight, 1)];

export const pixelRatio = () => Math.min(devicePixelRatio, MAX_PIXEL_RATIO);

/**
 * A view at rest, on this screen.
 * @param {{ camera: Camera | null, hidden: string[] }} view
 * @returns {ViewMessage}
 */
export function restingView({ camera, hidden }) {
  return { type: "view", serial: 0, size: windowSize(), pixel_ratio: pixelRatio(), camera, hidden, is_moving: false };
}

/**
 * @param {ViewMessage} view It goes in the URL, so the first picture comes one round trip sooner.
 * @returns {OpenedSocket}
 */
export function openSocket(view) {
  const url = new URL("v1/view", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  url.searchParams.set("first", JSON.stringify(view));
  /** @type {OpenedSocket} */
  const opened = { socket: new WebSocket(url), events: [] };
  opened.socket.binaryType = "arraybuffer";
  /** @param {MessageEvent | CloseEvent} event */
  const keep = (event) => opened.events.push(event);
  opened.socket.onmessage = opened.socket.onclose = keep;
  return opened;
}

export const firstSocket = openSocket(restingView(parseFragment(location.hash)));
