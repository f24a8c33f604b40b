// A stretch of time along a slider. It counts in days, or in seconds if it is short.

import { html } from "../vendor/lit.js";

const SECOND = 1000;
const HOUR = 3600 * SECOND;
export const DAY = 24 * HOUR;
const YEAR = 365.25 * DAY;
const YEAR_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000];
const MOST_MARKS = 7;

export class Scale {
  /** @param {number[]} instants All that it must reach. */
  constructor(instants) {
    const [first, last] = [Math.min(...instants), Math.max(...instants)];
    const span = last - first || YEAR;
    this.unit = span > 30 * DAY ? DAY : SECOND;
    this.min = Math.floor((last - 1.04 * span) / this.unit) - 1;
    this.max = Math.floor(last / this.unit);
    /** How far an arrow key goes, in its units. */
    this.step = this.unit === DAY || span < 2 * HOUR ? 1 : span < 2 * DAY ? 60 : 3600;
  }

  /**
   * How far along it an instant is, from 0 to 1. A unit's place is that of its last instant.
   * @param {number} instant
   */
  share(instant) {
    const value = (instant + 1) / this.unit - 1;
    return Math.min(1, Math.max(0, (value - this.min) / (this.max - this.min)));
  }

  /** @param {number} instant */
  percent(instant) {
    return `${100 * this.share(instant)}%`;
  }

  /**
   * The period that a slider's value stands for.
   * @param {number} value
   */
  literal(value) {
    const text = new Date(value * this.unit).toISOString().replace(/^-00/, "-");
    return this.unit === DAY ? text.split("T")[0] : text.replace(".000", "");
  }

  /** The labels along it. */
  axis() {
    const marks = this.#marks().map(
      ([at, text]) => html`<span style="left: ${this.percent(at)}">${text}</span>`,
    );
    return html`<div class="axis" aria-hidden="true">${marks}</div>`;
  }

  /** @returns {[instant: number, text: string][]} */
  #marks() {
    const [first, last] = [this.min * this.unit, this.max * this.unit];
    const years = (last - first) / YEAR;
    if (years < 2) {
      const [from, to] = last - first > 3 * DAY ? [-24, -14] : [-13, -5];
      const instants = [0.15, 0.5, 0.85].map((share) => first + share * (last - first));
      return instants.map((at) => [at, new Date(at).toISOString().slice(from, to)]);
    }
    const step = YEAR_STEPS.find((step) => years / step <= MOST_MARKS) ?? 5000;
    const start = (Math.floor(new Date(first).getUTCFullYear() / step) + 1) * step;
    const count = Math.floor((new Date(last).getUTCFullYear() - start) / step) + 1;
    const each = Array.from({ length: count }, (_, n) => start + n * step);
    return each.map((year) => [new Date(0).setUTCFullYear(year), String(year)]);
  }
}
