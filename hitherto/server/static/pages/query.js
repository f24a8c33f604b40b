// The query box, and its answer: the clauses that it had, a chart, and a page of its rows.

import { charts } from "../parts/chart.js";
import { awaited, pager, typed } from "../parts/controls.js";
import { toQuery } from "../parts/links.js";
import { table } from "../parts/table.js";
import { counted, isolated, printable } from "../parts/text.js";
import { redraw } from "../state/drawing.js";
import { ask } from "../state/requests.js";
import { call, Failure } from "../state/server.js";
import { go, pageNumber, sliders, view } from "../state/view.js";
import { html, live, nothing } from "../vendor/lit.js";

/** @import { Page } from "../main.js" */

const PAGE = 100;
const BLOCK = 1000; // The rows that the server sends at once.

/** @type {{ text: string, over: string | undefined } | null} What has been typed, and not run. */
let draft = null;
/** @type {{ query: string | undefined, text: string } | null} How a download is going. */
let downloading = null;

/** @returns {Page} */
export function queryPage() {
  if (draft?.over !== view.query) draft = null;
  const text = draft?.text ?? view.query ?? "";
  const block = Math.ceil((pageNumber("page") * PAGE) / BLOCK);
  const subject = { text: view.query, space: view.space };
  const request = view.query ? ask("query", subject, { ...sliders(), block }) : null;
  const isEdited = request !== null && text !== view.query;
  /** @param {Event} event */
  const run = (event) => {
    event.preventDefault();
    draft = null;
    if (text === view.query) request?.again();
    else go(toQuery(text.trim() && text));
  };
  /** @param {KeyboardEvent} event */
  const press = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(event);
  /** @param {Event} event */
  const type = (event) => {
    draft = { text: typed(event), over: view.query };
    redraw();
  };
  const place = isEdited ? null : request?.failure?.place;
  const body = html`<form id="query" @submit=${run}>
      <textarea
        rows=${Math.min(12, Math.max(3, text.split("\n").length))}
        aria-label="Query"
        spellcheck="false"
        autocapitalize="off"
        placeholder="find * limit 20"
        .value=${live(text)}
        @input=${type}
        @keydown=${press}
      ></textarea>
      <p class="toolbar">
        <button class="primary">Run</button>
        ${place ? html`<button type="button" @click=${() => select(place)}>Go to the error</button>` : nothing}
        <small>${isEdited ? "Edited. The answer below is to the query as it was." : "Ctrl-Enter. It only reads."}</small>
      </p>
    </form>
    <div id="answer" class=${isEdited ? "outdated" : ""}>
      ${request ? awaited(request, answer) : nothing}
    </div>`;
  const own = request?.reply?.clauses;
  const valid = { isOptional: true, ignored: whyIgnored(own?.as_of) };
  return { title: "Query", body, valid, known: { ignored: whyIgnored(own?.known_at) } };
}

/** @param {Replies["query"]} reply */
function answer({ columns, rows, block, notices, clauses, chart }) {
  const page = Math.max(1, Math.min(pageNumber("page"), Math.ceil(block.total / PAGE)));
  const start = (page - 1) * PAGE - (block.page - 1) * block.size;
  const pages = pager("page", { page, size: PAGE, total: block.total });
  const status = downloading?.query === view.query ? downloading?.text : "";
  return html`${notices.map((notice) => html`<p class="notice">${isolated(notice)}</p>`)}
    <div class="toolbar">
      <p id="clauses"><strong>${counted(block.total, "row")}</strong> ${clausesText(clauses)}</p>
      <button type="button" @click=${download}>Download CSV</button>
      <small role="status">${status}</small> ${pages}
    </div>
    ${chart ? charts(chart) : nothing} ${table(columns, start < 0 ? [] : rows.slice(start, start + PAGE))}
    ${pages}`;
}

/** @param {Replies["query"]["clauses"]} own */
function clausesText(own) {
  /** @param {string | undefined} clause @param {"as-of" | "known-at"} name @param {string} unset */
  const text = (clause, name, unset) => {
    if (clause !== undefined) return clause && `${printable(clause)} (its own clause)`;
    return view[name] ? `${name} ${view[name]} (from the slider)` : unset;
  };
  const parts = [
    text(own.as_of, "as-of", "of any time"),
    text(own.known_at, "known-at", "as known now"),
  ];
  return parts.filter(Boolean).join(", ");
}

/** @param {string | undefined} clause */
function whyIgnored(clause) {
  if (clause === undefined) return undefined;
  return clause
    ? "Not used: the query has a clause of its own."
    : "Not used by this kind of query.";
}

async function download() {
  const { query, space } = view;
  downloading = { query, text: "Preparing the file…" };
  redraw();
  const reply = await call("download", { text: query, space, ...sliders() });
  downloading = reply instanceof Failure ? { query, text: reply.message } : null;
  redraw();
  if (reply instanceof Failure) return;
  const href = URL.createObjectURL(new Blob([reply.csv], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "result.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {{ line: number, column: number, length: number }} place It counts code points. */
function select({ line, column, length }) {
  const box = /** @type {HTMLTextAreaElement} */ (document.querySelector("#query textarea"));
  const above = box.value.split("\n").slice(0, line - 1);
  const lineStart = above.reduce((total, text) => total + text.length + 1, 0);
  /** @param {number} count */
  const offset = (count) =>
    lineStart + [...box.value.slice(lineStart)].slice(0, count).join("").length;
  box.focus();
  box.setSelectionRange(offset(column - 1), offset(column - 1 + length));
}
