// Statements as cards, and the words for how they stand at a time.

import { href, view } from "../state/view.js";
import { html, nothing } from "../vendor/lit.js";
import { toStatement } from "./links.js";
import { isolated, joined } from "./text.js";

/** @type {Record<Standing, string>} */
export const STANDINGS = {
  true: "true",
  possibly: "possibly true",
  ended: "ended",
  later: "not yet",
  planned: "planned",
  cancelled: "cancelled",
  hypothetical: "hypothetical",
  negated: "negated",
  note: "note",
};
/** @type {Partial<Record<Standing, string>>} */
const OF_EVENTS = { true: "happened", possibly: "may have happened" };

/** @param {Statement} statement */
export function standingTag({ kind, standing }) {
  const text = (kind === "event" && OF_EVENTS[standing]) || STANDINGS[standing];
  return html`<span class="tag ${kind} ${standing}">${text}</span>`;
}

/** @param {Worded} statement */
export function dates({ validity, superseded }) {
  return `${validity || "undated"}${superseded ? " (superseded)" : ""}`;
}

/**
 * The classes by which a statement is styled.
 * @param {Statement} statement
 */
export function classesOf({ id, pattern, validity, kind, standing }) {
  const isChosen = pattern
    ? pattern === view.derived && validity === (view.spell ?? "")
    : id === view.statement;
  return `${kind} ${standing} ${isChosen ? "chosen" : ""}`;
}

/**
 * A statement as a link to its panel. `node` is what the graph's edges find it by.
 * @param {Statement} statement
 */
export function statementCard(statement, node = "") {
  const { sentence, rule } = statement;
  return html`<a
    class="card ${classesOf(statement)}"
    href=${href(toStatement(statement))}
    data-node=${node || nothing}
  >
    <span class="sentence">${isolated(sentence)}</span>
    <small>
      ${joined([standingTag(statement), dates(statement), rule && `excludes another: ${rule}`])}
    </small>
  </a>`;
}
