// A box for a period. The view only ever takes a period that the server can read.

import { redraw } from "../state/drawing.js";
import { ask } from "../state/requests.js";
import { go, view } from "../state/view.js";
import { html, live, nothing } from "../vendor/lit.js";
import { statusOf, typed } from "./controls.js";
import { printable } from "./text.js";

/** @import { Changes, Name } from "../state/view.js" */

export class PeriodBox {
  /**
   * What has been typed and not yet taken. It goes once the view's period is no longer `over`.
   * @type {{ text: string, over: string | undefined, isEntered: boolean } | null}
   */
  #draft = null;
  #name;
  #label;
  #also;

  /**
   * @param {Name} name Where the view has its period.
   * @param {string} label
   * @param {Changes} also What else changes with it.
   */
  constructor(name, label, also = {}) {
    this.#name = name;
    this.#label = label;
    this.#also = also;
    addEventListener("popstate", () => this.#draft?.isEntered || this.revert());
  }

  revert() {
    this.#draft = null;
    redraw();
  }

  /**
   * The request for what a period means. By default it is the view's, if that has one.
   * @param {string} clause How it is read: `as_of` or `known_at`.
   */
  meaning(clause, text = view[this.#name]) {
    return text ? ask("period", { clause, text, space: view.space }) : null;
  }

  /**
   * The box, and what there is to say of its text, which the caller places.
   * @param {string} clause
   * @param {string} placeholder What it means when it is empty.
   * @param {boolean} isSound The view's period is known to be one, so the server is not asked.
   */
  draw(clause, placeholder, isSound = false) {
    const period = view[this.#name];
    const entered = this.#check(clause);
    const failure = (this.#draft || isSound ? entered : this.meaning(clause))?.failure;
    const isInvalid = failure?.status === 400;
    const box = html`<label class="field period">
      <span>${this.#label}</span>
      <input
        type="text"
        name=${this.#name}
        placeholder=${placeholder}
        spellcheck="false"
        autocomplete="off"
        aria-invalid=${isInvalid}
        aria-busy=${entered !== null && !isInvalid}
        .value=${live(this.#draft?.text ?? period ?? "")}
        @input=${(/** @type {Event} */ event) => this.#type(typed(event))}
        @blur=${() => this.#enter()}
        @keydown=${(/** @type {KeyboardEvent} */ event) => this.#press(event)}
      />
    </label>`;
    if (!isInvalid) return { box, problem: entered ? statusOf(entered) : nothing };
    const cause = printable(failure.message.replace(/\s*\n\s*/g, ": "));
    const kept = entered ? `. Still showing ${period ?? placeholder}.` : "";
    return { box, problem: html`<p class="problem" role="alert">${cause}${kept}</p>` };
  }

  /**
   * The request that checks what was entered, if anything. The view takes it once it passes.
   * @param {string} clause
   */
  #check(clause) {
    if (this.#draft?.over !== view[this.#name]) this.#draft = null;
    if (!this.#draft?.isEntered) return null;
    const text = this.#draft.text.trim();
    const request = this.meaning(clause, text);
    if (request?.isCancelled) queueMicrotask(() => this.revert());
    else if (!request || request.reply) {
      queueMicrotask(() => {
        this.revert();
        go({ ...this.#also, [this.#name]: text });
      });
    }
    return request;
  }

  /** @param {string} text */
  #type(text) {
    this.#draft = { text, over: view[this.#name], isEntered: false };
    redraw();
  }

  #enter() {
    if (this.#draft) this.#draft.isEntered = true;
    redraw();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.key === "Enter") this.#enter();
    if (event.key === "Escape" && this.#draft) {
      event.preventDefault();
      this.revert();
    }
  }
}
