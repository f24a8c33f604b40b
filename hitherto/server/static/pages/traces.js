// The traces that answering leaves, and the steps of one.

import { awaited, pager } from "../parts/controls.js";
import { isolated, joined, moment, quoted } from "../parts/text.js";
import { ask } from "../state/requests.js";
import { href, pageNumber, view } from "../state/view.js";
import { html, nothing } from "../vendor/lit.js";

/** @import { Page } from "../main.js" */

const TRACES =
  "traces return id, question, topic, correct, stale, learned_at order by learned_at desc";
const STEP = "return phase, action, reason, problem, rejected, found";

/** @returns {Page} */
export function tracesPage() {
  const text = view.trace ? `trace #${quoted(view.trace)} ${STEP}` : TRACES;
  const details = { known_at: view["known-at"], block: view.trace ? 1 : pageNumber("page") };
  const request = ask("query", { text, space: view.space }, details);
  const back = html`<p><a href=${href({ trace: "" })}>All traces</a></p>`;
  const body = html`<h1>Traces</h1>
    ${view.trace ? back : nothing}
    <div id="traces">${awaited(request, view.trace ? steps : traces)}</div>`;
  return { title: "Traces", body, valid: { ignored: "Not used: a trace has no validity." } };
}

/** @param {Replies["query"]} reply */
function traces({ rows, block }) {
  if (!rows.length) {
    return html`<p>
      There is no trace${view["known-at"] ? ` from ${view["known-at"]} or before` : " yet"}. Each
      <code>ask</code> leaves one, and so does a <code>recall</code> with <code>trace=True</code>.
    </p>`;
  }
  const cards = rows.map(([id, question, topic, correct, stale, learned]) => {
    const verdict = correct !== null && (correct ? "correct" : "wrong");
    const marks = [
      topic && isolated(String(topic)),
      verdict,
      stale && "its evidence has since changed",
    ];
    return html`<a class="card" href=${href({ trace: String(id) })}>
      ${isolated(String(question))}
      <small>${joined([moment(String(learned)), ...marks])}</small>
    </a>`;
  });
  return html`${pager("page", block, "traces")} ${cards}`;
}

/** @param {Replies["query"]} reply */
function steps({ rows }) {
  return rows.map(([phase, action, reason, problem, rejected, found]) => {
    const [turnedDown, retrieved] = /** @type {string[][]} */ ([rejected, found]);
    const marks = [
      reason && isolated(String(reason)),
      turnedDown.length > 0 && isolated(`rejected: ${turnedDown.join("; ")}`),
      phase === "tools" && `found ${retrieved.length}`,
    ];
    return html`<div class="card">
      <span><strong>${phase}</strong> ${isolated(String(action ?? ""))}</span>
      <small>${joined(marks)}</small>
      ${problem ? html`<p class="notice">${isolated(String(problem))}</p>` : nothing}
    </div>`;
  });
}
