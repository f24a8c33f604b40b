// The opened entities: counts, filters, and a page of statements as a graph and a timeline.

import { validScale } from "../parts/clocks.js";
import { awaited, choice, menu, pager, typed } from "../parts/controls.js";
import { graph } from "../parts/graph.js";
import { firstSpace, NO_FILTERS, NO_PANEL, toQuery } from "../parts/links.js";
import { STANDINGS, statementCard } from "../parts/statements.js";
import { counted, figure, isolated, joined, quoted, sum } from "../parts/text.js";
import { timeline } from "../parts/timeline.js";
import { ask } from "../state/requests.js";
import { go, href, pageNumber, sliders, view } from "../state/view.js";
import { html, live, nothing } from "../vendor/lit.js";

/** @import { Page } from "../main.js" */

const OWN_LABEL = "-"; // In the URL, for the statements that have no predicate.
/** @type {[string, string][]} */
const ORDERS = [
  ["", "most relevant"],
  ["earliest", "earliest first"],
  ["latest", "latest first"],
  ["learned", "last learned first"],
  ["text", "A to Z"],
];

/** @returns {Page} */
export function entitiesPage() {
  if (!view.entities.length) {
    const overview = html`<a href=${href({ tab: "overview" })}>overview</a>`;
    const body = html`<h1>Graph</h1><p>Find an entity, or pick one in the ${overview}.</p>`;
    return { title: "Graph", body };
  }
  const subject = { entities: view.entities, space: view.in ?? view.space };
  const { words, standing, order } = view;
  const predicate = view.predicate === OWN_LABEL ? "" : view.predicate;
  const details = { ...sliders(), words, predicate, standing, order, page: pageNumber("page") };
  const request = ask("graph", subject, details);
  const opened = request.reply?.opened ?? [];
  return {
    title: opened.map(({ name }) => name).join(", "),
    extents: opened.length ? request.reply : undefined,
    body: html`${awaited(request, picture)} ${opened.length ? derivedFacts(subject) : nothing}`,
  };
}

/** @param {Replies["graph"]} reply */
function picture(reply) {
  const { opened, missing, statements, standings, predicates } = reply;
  const space = quoted(view.in ?? firstSpace() ?? "");
  const unknown = missing.map(
    (id) =>
      html`<p class="status failure" role="alert">
        There is no entity ${isolated(`@${id}`)} in the space ${isolated(space)}.
      </p>`,
  );
  if (!opened.length) return unknown;
  const hasAny = Object.keys(predicates).length > 0;
  const none = hasAny ? html`<p>No statement passes these filters.</p>` : nothing;
  return html`${unknown}
    <div class="headings">${opened.map((entity) => heading(entity, reply))}</div>
    ${counts(standings)} ${hasAny ? filters(reply) : nothing}
    ${statements.length ? [graph(reply), timeline(reply, validScale(reply))] : none}`;
}

/** @param {Opened} entity @param {Replies["graph"]} reply */
function heading(
  { id, name, type, space, asked, other_names, is_known },
  { opened, valid, learned },
) {
  const others = opened.map((one) => one.asked).filter((one) => one !== asked);
  const close = html`<a href=${href({ ...NO_FILTERS, entities: others })}>close</a>`;
  const since = new Date(Math.min(valid?.[0] ?? Date.now(), ...learned)).getUTCFullYear() - 1;
  const after = view.after ?? `${since < 0 ? "-" : ""}${String(Math.abs(since)).padStart(4, "0")}`;
  const changes = href({ ...NO_PANEL, tab: "changes", about: id, after, page: "", kind: "" });
  const asTable = html`<a href=${href(toQuery(`timeline @${quoted(id)}`))}>as a table</a>`;
  const details = [
    type,
    isolated(`@${id}`),
    other_names.length > 0 && ["also ", joined(other_names.map(isolated), ", ")],
    view.in && ["in the space ", isolated(space)],
    html`<a href=${changes}>what changed</a>`,
    asTable,
    others.length > 0 && close,
  ];
  return html`<div>
    <h1>${isolated(name)}</h1>
    <small>${joined(details)}</small>
    ${is_known ? nothing : html`<p class="status">It was not yet known at ${view["known-at"]}.</p>`}
  </div>`;
}

/** @param {Tally} standings */
function counts(standings) {
  const known = sum(standings);
  const each = Object.entries(STANDINGS).map(([name, text]) => {
    const count = standings[/** @type {Standing} */ (name)] ?? 0;
    const isChosen = view.standing === name;
    if (!count && !isChosen && name !== "true") return nothing;
    return choice(`${figure(count)} ${text}`, { standing: name, page: "" }, isChosen, name);
  });
  const all = choice(
    `${counted(known, "statement")} ${view.words || view.predicate ? "found" : "known"}`,
    { standing: "", page: "" },
    !view.standing,
  );
  return html`<p id="counts" class="choices">${all} ${each}</p>`;
}

/** @param {Replies["graph"]} reply */
function filters({ predicates, paging }) {
  /** @type {[string, string][]} */
  const options = [["", "any"]];
  for (const [name, count] of Object.entries(predicates).sort()) {
    options.push([name || OWN_LABEL, `${name || "none"} (${figure(count)})`]);
  }
  return html`<div class="toolbar">
    <input
      type="search"
      placeholder="Filter by words"
      aria-label="Filter by words"
      .value=${live(view.words ?? "")}
      @input=${(/** @type {Event} */ event) => go({ words: typed(event), page: "" }, "filtering")}
    />
    ${menu("Predicate", options, view.predicate ?? "", (predicate) => ({ predicate, page: "" }))}
    ${menu("Order", ORDERS, view.order ?? "", (order) => ({ order, page: "" }))}
    ${pager("page", paging, "statements")}
  </div>`;
}

/** @param {{ entities: string[], space: string | undefined }} subject */
function derivedFacts(subject) {
  const declarations = ask("store", { space: subject.space }).reply?.declarations ?? [];
  if (!declarations.some(({ kind }) => kind === "rule")) return nothing;
  const request = ask("derived", subject, { ...sliders(), page: pageNumber("derived-page") });
  /** @param {Replies["derived"]} reply */
  const list = ({ statements, paging }) =>
    html`${pager("derived-page", paging, "derived facts")}
    ${statements.length ? statements.map((one) => statementCard(one)) : html`<p>None.</p>`}`;
  return html`<section id="derived">
    <h2>Derived by rules</h2>
    ${awaited(request, list)}
  </section>`;
}
