// The side panels: a statement's history, a query's answer, and traces. Each gives its elements.

import { query } from "./api.js";
import { counted, element, stamp } from "./dom.js";
import { view } from "./view.js";

const MOST_ROWS = 200;

const knownAt = () => (view["known-at"] ? "known-at $known" : "");
const read = async (text, parameters) =>
  (await query(text, { known: view["known-at"], ...parameters })).rows;
const heading = (text) => element("h3", {}, text);
const faint = (...parts) => element("small", {}, parts.filter(Boolean).join(" · "));
const card = (className, ...children) =>
  element("div", { className: `card ${className}` }, ...children);

export function entityPanel({ opened, statements }, onStatement) {
  return opened.flatMap(({ id, name, type, believed, holding, shown }) => [
    element("h2", {}, name),
    faint(type, `@${id}`),
    element(
      "p",
      {},
      `${counted(believed, "statement")} known, and ${holding.toLocaleString("en")} true at this time.`,
      shown < believed && ` The picture has ${shown} of them.`,
    ),
    ...statements
      .filter(
        ({ holds, participants }) => holds !== "no" && participants.some((one) => one.id === id),
      )
      .map(({ id, text, validity, kind, holds }) =>
        element(
          "button",
          { className: `card ${kind}`, onclick: () => onStatement(id) },
          text,
          faint(validity, holds === "possibly" && "possibly"),
        ),
      ),
  ]);
}

export async function statementPanel(id) {
  const [versions, claims] = await Promise.all(
    ["history", "why"].map((verb) => read(`${verb} #$id ${knownAt()} limit ${MOST_ROWS}`, { id })),
  );
  if (!versions.length) return [element("p", {}, "This statement was not yet known then.")];
  const last = versions.at(-1);
  return [
    element("h2", {}, last.text),
    faint(`#${last.id}`, last.replaced_at && `retracted ${stamp(last.replaced_at)}`),
    heading("Versions"),
    ...versions
      .toReversed()
      .map((version) =>
        card(
          version.replaced_at ? "old" : "fact",
          version.text !== last.text && element("div", {}, version.text),
          span(version),
          faint(
            version.replaced_at
              ? `believed ${stamp(version.learned_at)} to ${stamp(version.replaced_at)}`
              : `believed since ${stamp(version.learned_at)}`,
          ),
        ),
      ),
    heading("Claims and sources"),
    ...claims
      .toReversed()
      .map((claim) =>
        card(
          "",
          element("strong", {}, claim.claim),
          " ",
          claim.text,
          claim.quote && element("blockquote", {}, claim.quote),
          faint(stamp(claim.learned_at), claim.source && `source ${claim.source}`, claim.because),
        ),
      ),
  ];
}

function span({ valid_from, valid_to, ended }) {
  if (valid_to && !ended) return `on ${valid_from}`;
  const end =
    ended &&
    `${ended === "through" ? "through" : "until"} ${valid_to ?? "unknown"}${ended === "superseded" ? " (superseded)" : ""}`;
  return [valid_from && `from ${valid_from}`, end].filter(Boolean).join(" ") || "undated";
}

export async function answerPanel(text, onStatement) {
  const { columns, rows, notices } = await query(text);
  const cell = (row, name) => {
    const statement =
      name === "id" && "valid_from" in row && !["message", "chunk"].includes(row.kind);
    return element(
      "td",
      {},
      statement
        ? element("button", { type: "button", onclick: () => onStatement(row.id) }, row.id)
        : [row[name] ?? ""].flat().join(", "),
    );
  };
  return [
    ...notices.map((notice) => element("p", { className: "notice" }, notice)),
    faint(
      counted(rows.length, "row"),
      rows.length > MOST_ROWS && `the first ${MOST_ROWS} are shown`,
    ),
    element(
      "table",
      {},
      element(
        "tr",
        {},
        columns.map((name) => element("th", {}, name)),
      ),
      rows.slice(0, MOST_ROWS).map((row) =>
        element(
          "tr",
          { className: row.certain === false ? "uncertain" : "" },
          columns.map((name) => cell(row, name)),
        ),
      ),
    ),
  ];
}

export async function tracesPanel(onTrace) {
  if (view.trace) {
    const steps = await read("trace #$id return phase, action, reason, problem, rejected, found", {
      id: view.trace,
    });
    return [
      element("button", { onclick: () => onTrace(null) }, "← All traces"),
      ...steps.map(({ phase, action, reason, problem, rejected, found }) =>
        card(
          phase === "said" ? "fact" : "",
          element("strong", {}, phase),
          " ",
          action,
          faint(
            reason,
            rejected.length && `rejected: ${rejected.join("; ")}`,
            phase === "tools" && `found ${found.length}`,
          ),
          problem && element("p", { className: "notice" }, problem),
        ),
      ),
    ];
  }
  const traces = await read(`traces ${knownAt()} order by learned_at desc limit ${MOST_ROWS}`);
  if (!traces.length)
    return [
      element("p", {}, "No traces yet. Each ask leaves one, and so does a recall with trace=True."),
    ];
  return traces.map(({ id, question, topic, correct, stale, learned_at }) =>
    element(
      "button",
      { className: `card ${stale ? "event" : ""}`, onclick: () => onTrace(id) },
      question,
      faint(
        stamp(learned_at),
        topic,
        correct !== null && (correct ? "correct" : "wrong"),
        stale && "its evidence has since changed",
      ),
    ),
  );
}
