// What changed between two dates: in the world, or in what was known of it.

import { awaited, choice, pager } from "../parts/controls.js";
import { entityLink, toEntity, toStatement } from "../parts/links.js";
import { PeriodBox } from "../parts/period-box.js";
import { dates } from "../parts/statements.js";
import { counted, figure, isolated, joined, sum } from "../parts/text.js";
import { moment } from "../parts/zone.js";
import { ask } from "../state/requests.js";
import { href, pageNumber, view } from "../state/view.js";
import { html, nothing } from "../vendor/lit.js";

/** @import { Page } from "../main.js" */
/** @import { Changes } from "../state/view.js" */

const USUAL_START = "1 year ago";
const CLOCKS = {
  world: {
    text: "In the world",
    clause: "as_of",
    meaning:
      "What began, ended, happened or was renamed. " +
      "Starts with no date, and what is not actual, are left out.",
  },
  knowledge: {
    text: "In what we knew",
    clause: "known_at",
    meaning:
      "What was asserted, corrected, ended, retracted, renamed or merged, by when it was learned.",
  },
};
const afterBox = new PeriodBox("after", "After", { page: "" });
const throughBox = new PeriodBox("through", "Through", { page: "" });

/** @returns {Page} */
export function changesPage() {
  const clock = view.clock === "knowledge" ? "knowledge" : "world";
  const { clause, meaning } = CLOCKS[clock];
  const boxes = [afterBox.draw(clause, USUAL_START), throughBox.draw(clause, "now")];
  const subject = {
    ...{ clock, after: view.after ?? USUAL_START, through: view.through ?? "now" },
    ...{ entity: view.about, space: (view.about && view.in) || view.space },
  };
  const known_at = clock === "world" ? view["known-at"] : undefined;
  const request = ask("changes", subject, { known_at, kind: view.kind, page: pageNumber("page") });
  const clocks = Object.entries(CLOCKS).map(([name, { text }]) =>
    choice(text, { clock: name, kind: "", page: "" }, name === clock),
  );
  const entity = request.reply?.entity;
  const about = html`<p>
    Only for ${entity ? entityLink(entity) : isolated(`@${view.about}`)}.
    <a href=${href({ about: "", page: "" })}>Show everything</a>
  </p>`;
  const body = html`<h1>What changed</h1>
    <div class="toolbar">${boxes.map(({ box }) => box)} <span class="choices">${clocks}</span></div>
    ${boxes.map(({ problem }) => problem)}
    <p><small>${meaning}</small></p>
    ${view.about ? about : nothing}
    <div id="changes">${awaited(request, list)}</div>`;
  const ignored = { ignored: "Not used by the list, which has its own two dates." };
  return { title: "What changed", body, valid: ignored, known: clock === "world" ? {} : ignored };
}

/** @param {Replies["changes"]} reply */
function list({ kinds, changes, paging }) {
  const total = sum(kinds);
  const atTheEnd = { [view.clock === "knowledge" ? "known-at" : "as-of"]: view.through };
  const counts = Object.entries({ ...(view.kind && { [view.kind]: 0 }), ...kinds }).sort();
  const each = counts.map(([kind, count]) =>
    choice(`${figure(count)} ${kind}`, { kind, page: "" }, kind === view.kind),
  );
  const all = choice(counted(total, "change"), { kind: "", page: "" }, !view.kind);
  return html`<div class="toolbar">
      <span class="choices">${all} ${each}</span> ${pager("page", paging, "changes")}
    </div>
    <ol>${changes.map((change) => item(change, atTheEnd))}</ol>`;
}

/** @param {Change} change @param {Changes} clocks Where its link puts the sliders. */
function item(change, clocks) {
  const { kind, date, sentence } = change;
  const to = "entity" in change ? toEntity(change.entity) : toStatement(change);
  return html`<li>
    <span><time>${date ? moment(date) : "undated"}</time> <strong>${kind}</strong></span>
    <a href=${href({ ...to, ...clocks })}>${isolated(sentence)}</a>
    <small>${"entity" in change ? change.entity.type : details(change)}</small>
  </li>`;
}

/** @param {Extract<Change, { id: string }>} change */
function details(change) {
  const { certain, sentence, validity, before } = change;
  const reworded = before && before.sentence !== sentence && isolated(before.sentence);
  const redated = before && before.validity !== validity && dates(before);
  const was = (reworded || redated) && ["was: ", joined([reworded, redated], " ")];
  return joined([dates(change), !certain && "possibly outside these dates", was]);
}
