// A slider over time, with a box for an exact period. An empty box means now.

import { $, element } from "./dom.js";

const DAY = 86_400_000;
const STEPS = 1000;

export class Clock {
  #now = Date.now();
  first = this.#now - 365 * DAY;
  last = this.#now;

  constructor(root, onChange) {
    this.root = root;
    this.box = $("[type=text]", root);
    this.slider = $("[type=range]", root);
    this.box.onchange = () => onChange(this.box.value.trim() || null);
    this.slider.oninput = () => onChange(this.#period(this.slider.valueAsNumber / STEPS));
  }

  // `at` is the instant that the server took the period to mean.
  show(period, at, [first, last], now, ticks = []) {
    this.#now = now;
    this.last = Math.max(last, now);
    this.first = first - Math.max((this.last - first) * 0.04, 1000);
    if (document.activeElement !== this.box) this.box.value = period ?? "";
    if (!this.slider.matches(":active, :focus")) this.slider.value = STEPS * this.share(at);
    this.slider.ariaValueText = period ?? "now";
    $(".ticks", this.root)?.replaceChildren(
      ...ticks.map((tick) => element("i", { style: { left: this.percent(tick) } })),
    );
  }

  share(instant) {
    return Math.min(1, Math.max(0, (instant - this.first) / (this.last - this.first)));
  }

  percent(instant) {
    return `${100 * this.share(instant)}%`;
  }

  #period(share) {
    if (share === 1 && this.last === this.#now) return null;
    const text = new Date(this.first + share * (this.last - this.first))
      .toISOString()
      .replace(/^-00/, "-");
    return this.last - this.first > 30 * DAY ? text.split("T")[0] : text;
  }
}
