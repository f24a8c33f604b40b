// The two clocks. Each is a box and a slider, and both show the view's period and nothing else.

import { redraw } from "../state/drawing.js";
import { go, view } from "../state/view.js";
import { html, live, nothing } from "../vendor/lit.js";
import { typed } from "./controls.js";
import { PeriodBox } from "./period-box.js";
import { DAY, Scale } from "./scale.js";

/** @type {Record<string, number | undefined>} */
const ARROWS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/**
 * What a page does with a clock, if it does not simply follow it.
 * @typedef {object} ClockUse
 * @property {string | undefined} [ignored] Why the page does not follow it.
 * @property {boolean} [isOptional] With no period, the page is of any time, and not of now.
 */

class Clock {
  #name;
  #clause;
  #label;
  #box;
  /** @type {{ scale: Scale } | null} A drag keeps the scale that it began with. */
  #drag = null;
  /** @type {{ text: string, instant: number, day: number } | null} What the slider last gave. */
  #slid = null;

  /** @param {"as-of" | "known-at"} name @param {string} label */
  constructor(name, label) {
    this.#name = name;
    this.#clause = name.replace("-", "_");
    this.#label = label;
    this.#box = new PeriodBox(name, label);
    for (const type of ["pointerup", "touchend", "touchcancel"]) {
      addEventListener(type, () => this.#drag && setTimeout(() => this.#release()));
    }
  }

  /**
   * Its scale, which reaches some instants, the present and its own period.
   * @param {number[]} instants @param {number} now
   */
  scale(instants, now) {
    return this.#drag?.scale ?? new Scale([...instants, now, this.#place(now)?.instant ?? now]);
  }

  /** @param {Scale} scale @param {number} now @param {ClockUse} use @param {number[]} ticks */
  draw(scale, now, { ignored, isOptional = false }, ticks = []) {
    const period = view[this.#name];
    const unset = isOptional ? "any time" : "now";
    const { box, problem } = this.#box.draw(this.#clause, unset, period === this.#slid?.text);
    const place = this.#place(now);
    const value =
      place && (scale.unit === DAY ? place.day : Math.floor(place.instant / scale.unit));
    const isPlaced = value !== undefined && Boolean(period || !isOptional);
    /** @param {number} to */
    const slide = (to) => {
      const isNow = to === Math.floor(now / scale.unit) && to === scale.max;
      const instant = (to + 1) * scale.unit - 1;
      this.#slid = { text: scale.literal(to), instant, day: Math.floor(instant / DAY) };
      this.#box.revert();
      go(
        { [this.#name]: isNow ? (isOptional ? "now" : "") : this.#slid.text },
        this.#drag ?? this.#name,
      );
    };
    /** @param {KeyboardEvent} event */
    const step = (event) => {
      const direction = ARROWS[event.key];
      if (!direction || event.altKey || event.metaKey) return;
      event.preventDefault();
      if (value !== undefined) slide(value + direction * scale.step);
    };
    const grab = () => {
      this.#drag = { scale };
    };
    return html`<div class="clock ${ignored ? "ignored" : ""}" id=${this.#name}>
      <div class="setting">
        ${box}
        <button type="button" aria-label="${this.#label}: ${unset}" @click=${() => this.#reset()}>
          ${isOptional ? "Any" : "Now"}
        </button>
      </div>
      <div class="track">
        <div class="ticks">${ticks.map((at) => html`<i style="left: ${scale.percent(at)}"></i>`)}</div>
        <input
          type="range"
          class=${isPlaced ? "" : "unplaced"}
          aria-label=${this.#label.toLowerCase()}
          aria-valuetext=${period ?? unset}
          min=${scale.min}
          max=${scale.max}
          .value=${live(String(value ?? scale.max))}
          @pointerdown=${grab}
          @keydown=${step}
          @input=${(/** @type {Event} */ event) => slide(Number(typed(event)))}
        />
        ${scale.axis()}
      </div>
      ${problem} ${ignored ? html`<p class="why-ignored">${ignored}</p>` : nothing}
    </div>`;
  }

  /**
   * Where the view's period ends, once that is known.
   * @param {number} now
   */
  #place(now) {
    const period = view[this.#name];
    if (!period || period === "now") return { instant: now, day: Math.floor(now / DAY) };
    return period === this.#slid?.text ? this.#slid : this.#box.meaning(this.#clause)?.current;
  }

  #release() {
    this.#drag = null;
    redraw();
  }

  #reset() {
    this.#box.revert();
    go({ [this.#name]: "" });
  }
}

const known = new Clock("known-at", "Known at");
const valid = new Clock("as-of", "True at");

/**
 * The scale of the "true at" slider, which a timeline shares.
 * @param {Extents} extents
 */
export function validScale(extents) {
  return valid.scale(extents.valid ?? [], extents.now);
}

/** @param {Extents} extents @param {{ valid?: ClockUse, known?: ClockUse }} uses */
export function clocks(extents, uses) {
  const { learned, now } = extents;
  return html`<section id="clocks" aria-label="Time">
    ${known.draw(known.scale(learned, now), now, uses.known ?? {}, learned)}
    ${valid.draw(validScale(extents), now, uses.valid ?? {})}
  </section>`;
}
