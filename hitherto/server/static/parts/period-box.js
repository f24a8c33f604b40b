// A box for a period. The view only ever takes a period that the server can read.

import { redraw } from "../state/drawing.js";
import { ask } from "../state/requests.js";
import { call, Failure } from "../state/server.js";
import { go, view } from "../state/view.js";
import { html, live, nothing } from "../vendor/lit.js";
import { typed } from "./controls.js";
import { printable } from "./text.js";

/** @import { Changes, Name } from "../state/view.js" */

export class PeriodBox {
  /**
   * What has been typed and not yet taken. It goes once the view's period is no longer `over`.
   * @type {{ text: string, over: string | undefined, isSent?: boolean, problem?: string } | null}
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
    addEventListener("popstate", () => this.#draft?.isSent || this.revert());
  }

  revert() {
    this.#draft = null;
    redraw();
  }

  /**
   * The request for what the view's period means, if it has one.
   * @param {string} clause How it is read: `as_of` or `known_at`.
   */
  meaning(clause) {
    const text = view[this.#name];
    return text ? ask("period", { clause, text, space: view.space }) : null;
  }

  /**
   * The box, and what is wrong with its text, which the caller places.
   * @param {string} clause
   * @param {string} placeholder What it means when it is empty.
   * @param {boolean} isSound The view's period is known to be one, so the server is not asked.
   */
  draw(clause, placeholder, isSound = false) {
    const period = view[this.#name];
    if (this.#draft?.over !== period) this.#draft = null;
    const failure = isSound ? undefined : this.meaning(clause)?.failure;
    const unread = failure?.status === 400 ? failure.message : undefined;
    const kept =
      this.#draft?.problem && `${this.#draft.problem} Still showing ${period ?? placeholder}.`;
    const problem = this.#draft ? kept : unread;
    return {
      box: html`<label class="field period">
        <span>${this.#label}</span>
        <input
          type="text"
          name=${this.#name}
          placeholder=${placeholder}
          spellcheck="false"
          autocomplete="off"
          aria-invalid=${Boolean(problem)}
          .value=${live(this.#draft?.text ?? period ?? "")}
          @input=${(/** @type {Event} */ event) => this.#type(typed(event))}
          @blur=${() => this.#send(clause)}
          @keydown=${(/** @type {KeyboardEvent} */ event) => this.#press(event, clause)}
        />
      </label>`,
      problem: problem ? html`<p class="problem" role="alert">${printable(problem)}</p>` : nothing,
    };
  }

  /** @param {string} text */
  #type(text) {
    this.#draft = { text, over: view[this.#name] };
    redraw();
  }

  /** @param {KeyboardEvent} event @param {string} clause */
  #press(event, clause) {
    if (event.key === "Enter") this.#send(clause);
    if (event.key === "Escape" && this.#draft) {
      event.preventDefault();
      this.revert();
    }
  }

  /** @param {string} clause */
  async #send(clause) {
    const draft = this.#draft;
    if (!draft || draft.isSent) return;
    const text = draft.text.trim();
    draft.isSent = true;
    const outcome = text && (await call("period", { clause, text, space: view.space }));
    if (this.#draft !== draft) return;
    if (outcome instanceof Failure) {
      const problem = `${outcome.message.replace(/\s*\n\s*/g, ": ").replace(/\.$/, "")}.`;
      this.#draft = { ...draft, isSent: false, problem };
      redraw();
    } else {
      this.#draft = null;
      go({ ...this.#also, [this.#name]: text });
    }
  }
}
