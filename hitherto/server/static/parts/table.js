// A query's rows as a table, in which each entity and statement is a link.

import { href } from "../state/view.js";
import { html } from "../vendor/lit.js";
import { toEntity, toStatement } from "./links.js";
import { isolated, joined } from "./text.js";

const LONG = 28;

/** @param {string[]} columns @param {Cell[][]} rows */
export function table(columns, rows) {
  const certain = columns.indexOf("certain");
  /** @param {Cell[]} row */
  const line = (row) =>
    html`<tr class=${row[certain] === false ? "uncertain" : ""}>
      ${row.map((cell) => html`<td class=${kindOf(cell)}>${shown(cell)}</td>`)}
    </tr>`;
  return html`<div class="scrolling" tabindex="0" role="region" aria-label="Rows">
    <table>
      <thead>
        <tr>
          ${columns.map((name, n) => html`<th class=${kindOf(rows[0]?.[n])}>${isolated(name)}</th>`)}
        </tr>
      </thead>
      <tbody>${rows.map(line)}</tbody>
    </table>
  </div>`;
}

/** @param {Cell | undefined} cell @returns {string} */
function kindOf(cell) {
  if (Array.isArray(cell)) return "long";
  if (cell && typeof cell === "object") return kindOf(cell.text);
  return typeof cell === "number" ? "number" : String(cell).length > LONG ? "long" : "";
}

/** @param {Cell} cell @returns {unknown} */
function shown(cell) {
  if (Array.isArray(cell)) return joined(cell.map(shown), ", ");
  if (cell === null || typeof cell !== "object") return isolated(String(cell ?? ""));
  const [text, [first, ...others]] = [isolated(cell.text), cell.links];
  if (!others.length) return html`<a href=${hrefOf(first)}>${text}</a>`;
  const meanings = cell.links.map(
    (link) =>
      html`<a href=${hrefOf(link)}>
        the ${"entity" in link ? "entity" : "statement"} in ${isolated(link.space)}
      </a>`,
  );
  return html`${text} <small>(${joined(meanings, " or ")})</small>`;
}

/** @param {Link} link */
function hrefOf(link) {
  if ("entity" in link) return href(toEntity({ id: link.entity, space: link.space }));
  return href(toStatement("statement" in link ? { id: link.statement, space: link.space } : link));
}
