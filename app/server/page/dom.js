// Finds and makes elements. Text from the scene only ever becomes text nodes.

/** @import { Rows } from "./protocol.js" */

/**
 * The element of index.html with this id, which must be of this type.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function elementOfType(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`The page has no ${type.name} named ${id}`);
}

/** @param {string} id */
export const element = (id) => elementOfType(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function create(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * A list of names and values.
 * @param {Rows} rows
 */
export const createRows = (rows) =>
  create("dl", "", ...rows.flatMap(([name, value]) => [create("dt", "", name), create("dd", "", value)]));

/** Whether the main pointer is a finger. */
export const hasTouchScreen = () => matchMedia("(pointer: coarse)").matches;
