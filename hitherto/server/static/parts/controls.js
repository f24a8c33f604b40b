// What every page is made with: the state of a request, a pager, a menu and a row of choices.

import { go, href } from "../state/view.js";
import { html, live, nothing } from "../vendor/lit.js";
import { figure, printable } from "./text.js";

/** @import { Request } from "../state/requests.js" */
/** @import { Changes, Name } from "../state/view.js" */

/**
 * A request's reply, marked while it is stale; or else that it is awaited, cancelled or has failed.
 * @template {keyof Replies} Kind
 * @param {Request<Kind>} request
 * @param {(reply: Replies[Kind]) => unknown} draw
 */
export function awaited(request, draw) {
  return html`${statusOf(request)}
    <div class="awaited" aria-busy=${request.isBusy}>
      ${request.reply ? draw(request.reply) : nothing}
    </div>`;
}

/** @param {Request<keyof Replies>} request */
export function statusOf(request) {
  const again = html`<button type="button" @click=${() => request.again()}>Try again</button>`;
  if (request.failure) {
    const { message, isPassing } = request.failure;
    const text = `${printable(message)}${isPassing ? " It is being tried again." : ""}`;
    return html`<div class="status failure" role="alert">
      <pre>${text}</pre>
      ${isPassing ? again : nothing}
    </div>`;
  }
  if (request.isCancelled) return html`<p class="status" role="status">Cancelled. ${again}</p>`;
  if (!request.isSlow) return nothing;
  return html`<p class="status busy" role="status">
    Waiting for the server… <button type="button" @click=${() => request.cancel()}>Cancel</button>
  </p>`;
}

/**
 * Buttons for the pages of a list, if it has more than one.
 * @param {Name} name Where the view has the page's number.
 * @param {Paging} paging
 */
export function pager(name, { page, size, total }, what = "rows") {
  if (total <= size) return nothing;
  const last = Math.ceil(total / size);
  /** @param {string} label @param {string} mark @param {number} to */
  const step = (label, mark, to) =>
    html`<button
      type="button"
      aria-label=${label}
      title=${label}
      aria-disabled=${to === page}
      @click=${() => go({ [name]: to > 1 ? String(to) : "" })}
    >
      ${mark}
    </button>`;
  const range = `${figure((page - 1) * size + 1)}–${figure(Math.min(page * size, total))}`;
  return html`<nav class="pager" aria-label="Pages of ${what}">
    ${step("First page", "«", 1)} ${step("Previous page", "‹", Math.max(1, page - 1))}
    <span>${range} of ${figure(total)}</span>
    ${step("Next page", "›", Math.min(last, page + 1))} ${step("Last page", "»", last)}
  </nav>`;
}

/**
 * A menu. It also lists a chosen value that is not among its options, so it never shows another.
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => Changes} changes
 */
export function menu(label, options, chosen, changes) {
  const all = options.some(([value]) => value === chosen)
    ? options
    : [...options, [chosen, chosen]];
  return html`<label class="field">
    <span>${label}</span>
    <select aria-label=${label} @change=${(/** @type {Event} */ event) => go(changes(typed(event)))}>
      ${all.map(
        ([value, text]) =>
          html`<option value=${value} .selected=${live(value === chosen)}>${printable(text)}</option>`,
      )}
    </select>
  </label>`;
}

/**
 * One of a row of links that filter a list.
 * @param {unknown} text @param {Changes} changes @param {boolean} isChosen
 */
export function choice(text, changes, isChosen, className = "") {
  return html`<a class="choice ${className}" href=${href(changes)} aria-current=${isChosen}>${text}</a>`;
}

/**
 * The value of the control that an event is of.
 * @param {Event} event
 */
export function typed(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}
