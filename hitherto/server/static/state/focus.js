// Keeping the keyboard's focus, and the scroll, where a reader expects them after each drawing.

import { view } from "./view.js";

let last = { page: "", panel: "" };
/** @type {Element | null} What had the focus when the panel opened. */
let opener = null;

/** @param {() => void} draw */
export function keepingFocus(draw) {
  const focused = document.activeElement;
  const now = {
    page: JSON.stringify([view.tab, view.entities, view.page, view.query, view.trace]),
    panel: view.statement ?? view.derived ?? "",
  };
  draw();
  if (now.page !== last.page) scrollTo(0, 0);
  if (now.panel && now.panel !== last.panel) {
    if (!last.panel) opener = focused;
    focus(document.querySelector("aside"));
  } else if (focused && !focused.isConnected) {
    const panel = document.querySelector("aside");
    const back = last.panel && !now.panel && opener?.isConnected ? opener : null;
    focus(
      panel ?? back ?? document.querySelector("#sign-in input") ?? document.querySelector("main"),
    );
  } else if (focused === document.body) focus(document.querySelector("#sign-in input"));
  else if (focused !== document.activeElement) focus(focused); // Moving a node takes its focus away.
  last = now;
}

/** @param {Element | null} element */
function focus(element) {
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}
