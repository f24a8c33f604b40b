// What is being looked at. It lives in the URL, and every control and panel is drawn from it.

import { redraw } from "./drawing.js";

const NAMES = /** @type {const} */ ([
  ...["tab", "space", "as-of", "known-at", "page"],
  ...["in", "words", "predicate", "standing", "order", "derived-page"], // of the opened entities
  ...["statement", "derived", "spell", "from", "versions-page", "claims-page"], // of the panel
  ...["query", "trace", "clock", "after", "through", "about", "kind"],
]);
const WRITE_DELAY = 100; // Browsers limit how often the URL may change.
const LONGEST_PAUSE = 1000;

/** @typedef {typeof NAMES[number]} Name */
/** @typedef {{ [name in Name]?: string | undefined }} Values */
/** @typedef {Values & { entities: string[] }} View */
/** @typedef {Values & { entities?: string[] }} Changes */

/** @type {Readonly<View>} */
export let view = read();

let writing = 0;
/** @type {{ gesture?: unknown, at: number }} */
let lastStep = { at: 0 };

addEventListener("popstate", () => {
  clearTimeout(writing);
  lastStep = { at: 0 };
  view = read();
  redraw();
});

/**
 * The URL of the view with some changes. An empty value takes its name out.
 * @param {Changes} changes
 */
export function href(changes) {
  const changed = { ...view, ...changes };
  const given = new URLSearchParams(changed.entities.map((id) => ["entity", id]));
  for (const name of NAMES) if (changed[name]) given.append(name, changed[name]);
  return `#${given}`;
}

/**
 * Change the view, as a step that Back undoes.
 * @param {Changes} changes
 * @param {unknown} [gesture] A run of changes with one gesture is one step. A gesture that is a
 *   string, such as typing, ends with a pause. An object, such as a drag, does not.
 */
export function go(changes, gesture) {
  const [from, to] = [href({}), href(changes)];
  if (from === to) return redraw();
  const paused = typeof gesture === "string" && Date.now() - lastStep.at > LONGEST_PAUSE;
  clearTimeout(writing);
  if (gesture && gesture === lastStep.gesture && !paused) {
    writing = setTimeout(() => history.replaceState(null, "", to), WRITE_DELAY);
  } else {
    history.replaceState(null, "", from);
    history.pushState(null, "", to);
  }
  lastStep = { gesture, at: Date.now() };
  view = read(to);
  redraw();
}

/**
 * A page's number from the view, counted from 1.
 * @param {Name} name
 */
export function pageNumber(name) {
  return /^[1-9]\d{0,8}$/.test(view[name] ?? "") ? Number(view[name]) : 1;
}

/** The two sliders, as arguments of a request. */
export function sliders() {
  return { as_of: view["as-of"], known_at: view["known-at"] };
}

/** @returns {View} */
function read(hash = location.hash) {
  const given = new URLSearchParams(hash.slice(1));
  const values = NAMES.map((name) => [name, given.get(name) || undefined]);
  return { ...Object.fromEntries(values), entities: given.getAll("entity").filter(Boolean) };
}
