// Validity as bars, on the scale of the "true at" slider. An imprecise start or end fades.

import { href } from "../state/view.js";
import { html, nothing, repeat } from "../vendor/lit.js";
import { toStatement } from "./links.js";
import { classesOf, dates, standingTag } from "./statements.js";
import { isolated } from "./text.js";

/** @import { Scale } from "./scale.js" */

/** @param {Replies["graph"]} reply @param {Scale} scale */
export function timeline({ statements, at }, scale) {
  /** @param {Statement} statement */
  const row = (statement) =>
    html`<a
      class="row ${classesOf(statement)}"
      href=${href(toStatement(statement))}
      title=${dates(statement)}
    >
      <span>
        <span class="sentence">${isolated(statement.sentence)}</span>
        ${["ended", "later", "true"].includes(statement.standing) ? nothing : standingTag(statement)}
      </span>
      <div class="lane">${bar(statement, scale)}<b style="left: ${scale.percent(at)}"></b></div>
    </a>`;
  return html`<section id="timeline" aria-label="Timeline">
    <div class="row"><h2>Timeline</h2><div class="lane">${scale.axis()}</div></div>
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
