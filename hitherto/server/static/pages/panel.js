// The panel beside a page: a statement's versions and claims, or what a derived fact rests on.

import { awaited, pager } from "../parts/controls.js";
import { entityLink, NO_PANEL, toStatement } from "../parts/links.js";
import { dates, standingTag, statementCard } from "../parts/statements.js";
import { counted, isolated, joined, moment } from "../parts/text.js";
import { ask } from "../state/requests.js";
import { go, href, pageNumber, sliders, view } from "../state/view.js";
import { html, nothing } from "../vendor/lit.js";

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented) go(NO_PANEL);
});

export function panel() {
  if (!view.statement && !view.derived) return nothing;
  const space = view.from ?? view.space;
  const pages = {
    versions_page: pageNumber("versions-page"),
    claims_page: pageNumber("claims-page"),
  };
  const details = { ...sliders(), ...(view.derived ? { validity: view.spell ?? "" } : pages) };
  const content = view.derived
    ? awaited(ask("explanation", { pattern: view.derived, space }, details), explanation)
    : awaited(ask("statement", { id: view.statement, space }, details), history);
  return html`<aside id="details" tabindex="-1" aria-label="Details">
    <a class="close" href=${href(NO_PANEL)} aria-label="Close the details">×</a>
    ${content}
  </aside>`;
}

/** @param {Replies["statement"]} reply */
function history(reply) {
  if ("first_learned" in reply) {
    const [then, later] = [view["known-at"], moment(reply.first_learned)];
    return html`<p>This was not yet known at ${then}. It was learned on ${later}.</p>`;
  }
  const { statement, retracted_at, versions, versions_paging, claims, claims_paging } = reply;
  const retracted =
    retracted_at && html`<span class="tag negated">retracted ${moment(retracted_at)}</span>`;
  return html`${summary(statement, retracted || standingTag(statement), isolated(`#${statement.id}`))}
    <section id="versions">
      <h3>${counted(versions_paging.total, "version")}, the newest first</h3>
      ${pager("versions-page", versions_paging, "versions")}
      ${versions.map((one) => versionCard(one, statement))}
    </section>
    <section id="claims">
      <h3>Claims and sources</h3>
      ${pager("claims-page", claims_paging, "claims")} ${claims.map((one) => claimCard(one, statement))}
    </section>`;
}

/** @param {Replies["explanation"]} reply */
function explanation(reply) {
  if (!reply.statement) {
    const then = view["known-at"] ? `was known at ${view["known-at"]}` : "is known";
    return html`<p>${isolated(view.derived ?? "")} does not follow from what ${then}.</p>`;
  }
  const { statement, rule, premises, other_spells, spell_count } = reply;
  const declarations = ask("store", { space: view.from ?? view.space }).reply?.declarations;
  const declared = declarations?.find(({ kind, name }) => kind === "rule" && name === rule);
  const others = html`<h3>${counted(spell_count - 1, "other spell")}</h3>
    ${other_spells.map((one) => statementCard(one))}`;
  return html`${summary(statement, standingTag(statement), "derived")}
    <section id="premises">
      <h3>It rests on</h3>
      ${premises.map((one) => statementCard(one))}
    </section>
    <h3>By the rule</h3>
    <pre>${isolated(declared?.text.replaceAll(" if ", "\n  if ") ?? rule)}</pre>
    ${other_spells.length ? others : nothing}`;
}

/** @param {Statement} statement @param {unknown} tag @param {unknown} identity */
function summary(statement, tag, identity) {
  const people = statement.participants.map(
    (one) =>
      html`<li>${entityLink(one)} <small>${/^\d+$/.test(one.role) ? "" : one.role}</small></li>`,
  );
  return html`<h2>${isolated(statement.sentence)}</h2>
    <p><small>${joined([tag, dates(statement), identity])}</small></p>
    <ul id="participants">${people}</ul>`;
}

/** @param {Version} version @param {Statement} latest */
function versionCard(version, latest) {
  const { sentence, learned_at, replaced_at, confidence, importance } = version;
  const believed = replaced_at
    ? `believed from ${moment(learned_at)} to ${moment(replaced_at)}`
    : `believed since ${moment(learned_at)}`;
  const weights = [
    confidence !== 1 && `confidence ${confidence}`,
    importance !== 5 && `importance ${importance}`,
  ];
  return html`<div class="card ${replaced_at ? "ended" : "current"}">
    ${sentence === latest.sentence ? nothing : html`<span>${isolated(sentence)}</span>`}
    <span>${dates(version)}</span>
    <small>${joined([believed, ...weights])}</small>
  </div>`;
}

/** @param {Claim} claim @param {Statement} statement */
function claimCard(
  { claim, id, text, learned_at, source, row, quote, because, skipped },
  statement,
) {
  const said = isolated(text ?? "");
  const other = html`<a href=${href(toStatement({ id, space: statement.space }))}>${said}</a>`;
  const origin = [
    source && ["source ", isolated(source)],
    row !== null && `row ${row}`,
    because && ["because ", isolated(because)],
  ];
  return html`<div class="card ${skipped ? "skipped" : ""}">
    <span><strong>${claim}</strong> ${id === statement.id ? said : other}</span>
    ${quote ? html`<blockquote>${isolated(quote)}</blockquote>` : nothing}
    ${skipped ? html`<p class="notice">Skipped: ${isolated(skipped)}</p>` : nothing}
    <small>${joined([moment(learned_at), ...origin])}</small>
  </div>`;
}
