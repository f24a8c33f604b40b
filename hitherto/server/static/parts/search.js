// The box that finds an entity, and its list of results.

import { redraw } from "../state/drawing.js";
import { ask } from "../state/requests.js";
import { call, Failure } from "../state/server.js";
import { go, view } from "../state/view.js";
import { html, live, nothing } from "../vendor/lit.js";
import { awaited, typed } from "./controls.js";
import { firstSpace, toEntity } from "./links.js";
import { figure, isolated, joined } from "./text.js";

const AT_ONCE = 25;
const CLOSED = { text: "", isOpen: false, active: -1, most: AT_ONCE };

/** What has been typed, whether its results are showing, and which the arrow keys have reached. */
let state = CLOSED;

addEventListener("popstate", () => update(CLOSED));

export function search() {
  const text = state.text.trim();
  const isOpen = state.isOpen && text !== "";
  const request = isOpen ? ask("search", { space: view.space }, { text, most: state.most }) : null;
  /** @param {Event} event */
  const type = (event) => update({ ...CLOSED, text: typed(event), isOpen: true });
  /** @param {FocusEvent} event */
  const leave = ({ currentTarget, relatedTarget }) => {
    const isInside = /** @type {Node} */ (currentTarget).contains(
      /** @type {Node} */ (relatedTarget),
    );
    if (!isInside) update({ isOpen: false, active: -1 });
  };
  return html`<search id="search" @focusout=${leave}>
    <input
      type="search"
      role="combobox"
      placeholder="Find an entity"
      aria-label="Find an entity"
      aria-controls="found"
      aria-expanded=${isOpen}
      aria-activedescendant=${state.active < 0 ? nothing : `found-${state.active}`}
      autocomplete="off"
      .value=${live(state.text)}
      @input=${type}
      @focus=${() => update({ isOpen: true })}
      @keydown=${(/** @type {KeyboardEvent} */ event) => press(event, request?.current)}
    />
    <div id="found" ?hidden=${!isOpen} @mousedown=${keepFocus}>
      ${request ? awaited(request, results) : nothing}
    </div>
  </search>`;
}

/** @param {Replies["search"]} reply */
function results({ found, total, only_near }) {
  const none = html`<p>No entity has such a name or id.${total ? " The nearest are:" : ""}</p>`;
  if (!total) return none;
  const more = html`<button type="button" @click=${showMore}>
    Show more of the ${figure(total)}
  </button>`;
  return html`${only_near ? none : nothing}
    <ul role="listbox" aria-label="Entities">${found.map(option)}</ul>
    ${found.length < total ? more : nothing}`;
}

/** @param {Found} entity @param {number} index */
function option(entity, index) {
  const { name, type, id, space, other_names, fact } = entity;
  const also = other_names.length > 0 && ["also ", joined(other_names.map(isolated), ", ")];
  const elsewhere = space !== firstSpace() && ["in ", isolated(space)];
  return html`<li
    id="found-${index}"
    role="option"
    aria-selected=${index === state.active}
    @click=${() => open(entity)}
  >
    <strong>${isolated(name)}</strong>
    <small>${joined([type, isolated(`@${id}`), also, elsewhere])}</small>
    <div>${fact ? isolated(fact) : "in no statement"}</div>
  </li>`;
}

/** @param {KeyboardEvent} event @param {Replies["search"] | undefined} reply */
function press(event, reply) {
  if (event.isComposing) return;
  const found = reply?.found ?? [];
  if (event.key === "Enter") {
    if (found[state.active]) open(found[state.active]);
    else openOnceFound(state.text);
  } else if (event.key === "Escape" && state.isOpen && state.text) {
    update({ isOpen: false, active: -1 });
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const next = state.active + (event.key === "ArrowDown" ? 1 : -1);
    if (reply && next === found.length && next < reply.total) showMore();
    if (reply) update({ active: Math.max(0, Math.min(found.length - 1, next)) });
    update({ isOpen: true });
    document.getElementById(`found-${state.active}`)?.scrollIntoView({ block: "nearest" });
  } else return;
  event.preventDefault();
}

/**
 * Open the best result for some text, unless more has been typed by the time that it comes.
 * @param {string} text
 */
async function openOnceFound(text) {
  if (!text.trim()) return;
  update({ isOpen: true });
  const reply = await call("search", { text, most: 1, space: view.space });
  if (state.text !== text || reply instanceof Failure) return;
  if (reply.total && !reply.only_near) open(reply.found[0]);
}

/** @param {Entity} entity */
function open(entity) {
  go(toEntity(entity));
  update(CLOSED);
  document.querySelector("main")?.focus({ preventScroll: true });
}

function showMore() {
  update({ most: 2 * state.most });
}

/** @param {Event} event */
function keepFocus(event) {
  event.preventDefault();
}

/** @param {Partial<typeof state>} changes */
function update(changes) {
  state = { ...state, ...changes };
  redraw();
}
