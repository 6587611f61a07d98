// Opens and closes the panels. A wide screen has room for one on each side, and a phone for one sheet at the bottom.

import { element } from "./dom.js";

/** @type {(() => void)[]} Called after a panel has opened or closed. */
export const panelListeners = [];

/** This matches the width at which page.css turns the panels into sheets. */
export const isNarrowScreen = () => matchMedia("(max-width: 700px)").matches;

const allPanels = () => [...document.querySelectorAll("section")];

/** @param {string} id */
export const isPanelOpen = (id) => !element(id).hidden;

/**
 * @param {string} id
 * @param {boolean} isOpen
 */
export function setPanelOpen(id, isOpen) {
  const panel = element(id);
  for (const other of allPanels()) {
    const isInTheWay = isOpen && (isNarrowScreen() || other.dataset.side === panel.dataset.side);
    const wasFocused = other.contains(document.activeElement);
    other.hidden = other === panel ? !isOpen : other.hidden || isInTheWay;
    const button = document.querySelector(`[aria-controls="${other.id}"]`);
    button?.setAttribute("aria-expanded", String(!other.hidden));
    if (wasFocused && other.hidden) (button instanceof HTMLElement ? button : element("view")).focus();
  }
  for (const listener of panelListeners) listener();
}

export function setUpPanels() {
  for (const panel of allPanels()) {
    panel.querySelector(".close")?.addEventListener("click", () => setPanelOpen(panel.id, false));
    document.querySelector(`[aria-controls="${panel.id}"]`)?.addEventListener("click", () => {
      setPanelOpen(panel.id, !isPanelOpen(panel.id));
      if (isPanelOpen(panel.id)) panel.focus();
    });
  }
  addEventListener("keydown", ({ key }) => {
    const open = allPanels().filter((panel) => !panel.hidden);
    const panel = open.find((candidate) => candidate.contains(document.activeElement)) ?? open.at(-1);
    if (key === "Escape" && panel) setPanelOpen(panel.id, false);
  });
}
