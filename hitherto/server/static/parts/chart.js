// A series as charts: one for each column of numbers, with a line for each value of the others.

import { html, nothing, svg } from "../vendor/lit.js";
import { figure, isolated, printable } from "./text.js";

const MOST_DOTS = 120;
const MOST_LABELS = 4;

/** @param {Chart} chart */
export function charts({ periods, lines, line_count }) {
  const byColumn = [...Map.groupBy(lines, ({ column }) => column)];
  const cut = html`<p><small>These are the ${lines.length} largest of ${figure(line_count)} lines.</small></p>`;
  return html`${byColumn.map(([column, own]) => chart(column, own, periods))}
  ${lines.length < line_count ? cut : nothing}`;
}

/** @param {string} column @param {Chart["lines"]} lines @param {Chart["periods"]} periods */
function chart(column, lines, periods) {
  const levels = roundLevels(lines.flatMap(({ values }) => values.filter((one) => one !== null)));
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const starts = periods.map(([, start]) => start);
  const [first, last] = [starts[0], starts[starts.length - 1]];
  /** @param {number} index */
  const x = (index) => (100 * (starts[index] - first)) / (last - first);
  /** @param {number} value */
  const y = (value) => (100 * (high - value)) / (high - low);

  /** A line breaks at a period that has no number, or no row. @param {(number | null)[]} values */
  const path = (values) =>
    values.map((value, n) => {
      if (value === null) return "";
      const goesOn = n > 0 && values[n - 1] !== null && periods[n - 1][2] === starts[n];
      return `${goesOn ? "L" : "M"}${x(n)},${y(value)}h0`;
    });
  /** @param {Chart["lines"][number]} line @param {number} number */
  const dots = ({ name, values }, number) =>
    values.map((value, n) => {
      if (value === null) return nothing;
      const title = `${printable(name)} ${periods[n][0]}: ${figure(value)}`.trim();
      const place = `left: ${x(n)}%; top: ${y(value)}%`;
      return html`<i class="dot line-${number}" style=${place} title=${title}></i>`;
    });
  const every = Math.ceil((periods.length - 1) / MOST_LABELS);
  const labels = periods.map(([text], n) =>
    n % every ? nothing : html`<span style="left: ${x(n)}%">${text}</span>`,
  );
  return html`<figure class="chart">
    <figcaption>
      <strong>${isolated(column)}</strong>
      ${lines.map(({ name }, n) => name && html`<span class="key line-${n}">${isolated(name)}</span>`)}
    </figcaption>
    <div class="plot" role="img" aria-label="A chart of the rows below">
      ${levels.map((level) => html`<div class="level" style="top: ${y(level)}%"><span>${figure(level)}</span></div>`)}
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        ${lines.map(({ values }, n) => svg`<path class="line-${n}" d=${path(values).join("")} />`)}
      </svg>
      ${periods.length <= MOST_DOTS ? lines.map(dots) : nothing}
    </div>
    <div class="axis">${labels}</div>
  </figure>`;
}

/**
 * A few round numbers, evenly spaced, that reach zero and all of some values.
 * @param {number[]} values
 */
function roundLevels(values) {
  const low = values.reduce((least, value) => Math.min(least, value), 0);
  const high = values.reduce((most, value) => Math.max(most, value), 0) || (low ? 0 : 1);
  const rough = Math.max((high - low) / 4, values.every(Number.isInteger) ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [from, to] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: to - from + 1 }, (_, n) => (from + n) * step);
}
