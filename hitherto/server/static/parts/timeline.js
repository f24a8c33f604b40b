// Validity as bars, on the scale of the "true at" slider. An imprecise start or end fades.

import { href, view } from "../state/view.js";
import { html, nothing, repeat } from "../vendor/lit.js";
import { choice } from "./controls.js";
import { toStatement } from "./links.js";
import { Scale } from "./scale.js";
import { classesOf, dates, standingTag } from "./statements.js";
import { isolated } from "./text.js";
import { wallClock } from "./zone.js";

const SHOWN_BY_THE_BAR = ["true", "ended", "later"];

/** @param {Replies["graph"]} reply @param {Scale} sliderScale */
export function timeline({ statements, at }, sliderScale) {
  const bounds = statements.flatMap(({ ranges }) => ranges.map((bound) => bound ?? at));
  const scale = view.zoom ? new Scale(bounds.map(wallClock)) : sliderScale;
  const isInView = !view.zoom || (Math.min(...bounds) <= at && at <= Math.max(...bounds));
  const cursor = isInView ? html`<b style="left: ${scale.percent(at)}"></b>` : nothing;
  const zoom = choice("fit to these rows", { zoom: view.zoom ? "" : "rows" }, Boolean(view.zoom));
  /** @param {Statement} statement */
  const row = (statement) =>
    html`<a
      class="row ${classesOf(statement)}"
      href=${href(toStatement(statement))}
      title=${dates(statement)}
    >
      <span>
        <span class="sentence">${isolated(statement.sentence)}</span>
        ${SHOWN_BY_THE_BAR.includes(statement.standing) ? nothing : standingTag(statement)}
      </span>
      <div class="lane">${bar(statement, scale)}${cursor}</div>
    </a>`;
  return html`<section id="timeline" aria-label="Timeline">
    <div class="row">
      <div class="toolbar"><h2>Timeline</h2> ${zoom}</div>
      <div class="lane">${scale.axis()}</div>
    </div>
    ${repeat(statements, ({ id }) => id, row)}
  </section>`;
}

/** @param {Statement} statement @param {Scale} scale */
function bar({ ranges, momentary }, scale) {
  const [from, surelyFrom, surelyUntil, until] = ranges.map((at, index) =>
    scale.share(at ?? (index < 2 ? -Infinity : Infinity)),
  );
  /** @param {number} share */
  const stop = (share) => `${(100 * (share - from)) / (until - from || 1)}%`;
  const solid = `#000 ${stop(surelyFrom)}, #000 ${stop(surelyUntil)}`;
  const fading = momentary ? "none" : `linear-gradient(to right, #0003, ${solid}, #0003)`;
  const style = `left: ${100 * from}%; width: ${100 * (until - from)}%; mask-image: ${fading}`;
  return html`<i class=${momentary ? "moment" : ""} style=${style}></i>`;
}
