// The first view: what the store holds, and its ontology with the counts of each part.

import { awaited, choice, statusOf } from "../parts/controls.js";
import { entityLink, toQuery } from "../parts/links.js";
import { STANDINGS } from "../parts/statements.js";
import { counted, figure, isolated, joined, quoted, sum } from "../parts/text.js";
import { ask } from "../state/requests.js";
import { href, sliders, view } from "../state/view.js";
import { html, nothing } from "../vendor/lit.js";

/** @import { Page } from "../main.js" */

const OTHER_LISTS = ["labels", "messages", "notes", "documents", "conflicts", "matches"];

/** @returns {Page} */
export function overviewPage() {
  const store = ask("store", { space: view.space });
  const counts = ask("counts", { space: view.space }, sliders());
  const lists = OTHER_LISTS.map((verb) => choice(verb, toQuery(verb), false));
  const body = html`<h1>Overview</h1>
    ${store.failure ? statusOf(store) : awaited(counts, totals)}
    <div id="ontology" class="awaited" aria-busy=${counts.isBusy && Boolean(counts.reply)}>
      ${store.reply ? ontology(store.reply.declarations, counts.reply) : nothing}
    </div>
    ${store.reply ? html`<h2>Also list</h2><p class="choices">${lists}</p>` : nothing}`;
  return { title: "", body };
}

/** @param {Replies["counts"]} counts */
function totals({ standings, entities, busiest }) {
  const known = sum(standings);
  if (!known && !entities) {
    const then = view["known-at"] ? `was known at ${view["known-at"]}` : "has been written yet";
    return html`<p id="totals">No statement or entity ${then} in this space.</p>`;
  }
  const parts = Object.entries(standings).map(
    ([name, count]) => `${figure(count)} ${STANDINGS[/** @type {Standing} */ (name)]}`,
  );
  const starts = busiest.map(
    (entity) => html`<li>${entityLink(entity)} <small>${figure(entity.statements)}</small></li>`,
  );
  return html`<p id="totals">
      ${counted(entities, "entity", "entities")} and ${counted(known, "statement")} are
      known${known ? `: ${parts.join(", ")}` : ""}.
    </p>
    ${known ? html`<h2>In most statements</h2><ul id="busiest">${starts}</ul>` : nothing}`;
}

/** @param {Declaration[]} declarations @param {Replies["counts"] | undefined} counts */
function ontology(declarations, counts) {
  const types = declarations.filter(({ kind }) => kind === "entity");
  const predicates = declarations
    .filter(({ kind }) => kind !== "entity")
    .map(({ name, kind, text, description }) => {
      const cells = kind === "rule" ? derivedCells() : countCells(counts, name);
      const query = `find ${name}()${kind === "rule" ? "" : " status any"}`;
      return row(name, query, text.slice(`${kind} ${name}`.length), description, cells, kind);
    });
  if (sum(counts?.predicates[""] ?? {})) {
    const query = "find * status any where predicate = null";
    const text = "statements with a label of their own";
    predicates.push(row("no predicate", query, text, null, countCells(counts, ""), ""));
  }
  /** @param {Declaration} type */
  const typeRow = ({ name, parent, description }) => {
    const count = counts && figure(Object.hasOwn(counts.types, name) ? counts.types[name] : 0);
    const cell = html`<td class="number">${count}</td>`;
    return row(
      name,
      `entities ${quoted(name)}`,
      parent ? `is ${parent}` : "",
      description,
      cell,
      "",
    );
  };
  return html`${listing("Predicates", ["Known", "True", "Possibly"], predicates)}
  ${listing("Types", ["Entities"], types.map(typeRow))}`;
}

/** @param {string} title @param {string[]} counts @param {unknown[]} rows */
function listing(title, counts, rows) {
  if (!rows.length) return nothing;
  return html`<table>
    <thead>
      <tr>
        <th><h2>${title}</h2></th>
        ${counts.map((name) => html`<th class="number">${name}</th>`)}
      </tr>
    </thead>
    <tbody>${rows}</tbody>
  </table>`;
}

/**
 * @param {string} name @param {string} query @param {string} text
 * @param {string | null} description @param {unknown} cells @param {string} kind
 */
function row(name, query, text, description, cells, kind) {
  const code = text && html`<code>${isolated(text)}</code>`;
  return html`<tr>
    <td>
      <a href=${href(toQuery(query))}>${isolated(name)}</a> <small>${kind}</small>
      <div>${joined([code, description && isolated(description)])}</div>
    </td>
    ${cells}
  </tr>`;
}

/** @param {Replies["counts"] | undefined} counts @param {string} predicate */
function countCells(counts, predicate) {
  const own =
    counts && Object.hasOwn(counts.predicates, predicate) ? counts.predicates[predicate] : {};
  const figures = [sum(own), own.true ?? 0, own.possibly ?? 0];
  return figures.map((count) => html`<td class="number">${counts && figure(count)}</td>`);
}

function derivedCells() {
  return html`<td colspan="3" class="number"><small>derived when asked</small></td>`;
}
