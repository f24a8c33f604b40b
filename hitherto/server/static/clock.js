// A slider over time, with a box for an exact period. An empty box means now.

import { $, element } from "./dom.js";

const DAY = 86_400_000;
const YEAR = 365.25 * DAY;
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
    const axis = this.root.nextElementSibling;
    axis.replaceChildren(
      ...marks(this, Math.max(2, axis.clientWidth / 90)).map(([at, text]) =>
        element("span", { style: { left: this.percent(at) } }, text),
      ),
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

function marks({ first, last }, most) {
  const years = (last - first) / YEAR;
  if (years < 2) {
    const text = (at) => new Date(at).toISOString().slice(...(years > 0.01 ? [0, 10] : [11, 19]));
    return [0.15, 0.5, 0.85]
      .map((share) => first + share * (last - first))
      .map((at) => [at, text(at)]);
  }
  const step =
    [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((step) => years / step <= most) ?? 5000;
  const start = (Math.floor(new Date(first).getUTCFullYear() / step) + 1) * step;
  const all = Array.from({ length: years / step + 1 }, (_, n) => start + n * step);
  return all.map((year) => [new Date(0).setUTCFullYear(year), year]).filter(([at]) => at <= last);
}
