// The bar at the top: the tabs, the search, the space, and signing in and out.

import { ask, dropAll } from "../state/requests.js";
import { keepToken, token } from "../state/server.js";
import { href, view } from "../state/view.js";
import { html, nothing } from "../vendor/lit.js";
import { menu } from "./controls.js";
import { NO_FILTERS, NO_PANEL } from "./links.js";
import { search } from "./search.js";

const TABS = {
  overview: "Overview",
  graph: "Graph",
  changes: "Changes",
  query: "Query",
  traces: "Traces",
};

/** @returns {keyof typeof TABS} */
export function currentTab() {
  const named = /** @type {keyof typeof TABS} */ (view.tab ?? "");
  return Object.hasOwn(TABS, named) ? named : view.entities.length ? "graph" : "overview";
}

export function header() {
  const tabs = Object.entries(TABS).map(([tab, text]) => {
    const to = href({ ...NO_PANEL, tab, page: "", trace: "" });
    return html`<a href=${to} aria-current=${tab === currentTab() ? "page" : nothing}>${text}</a>`;
  });
  return html`<header>
    ${logo()}
    <nav aria-label="Pages">${tabs}</nav>
    ${search()} ${spaceMenu()}
    ${token() ? html`<button type="button" @click=${() => signIn(null)}>Sign out</button>` : nothing}
  </header>`;
}

/** The page for a server that wants a token, or another one. */
export function signInPage() {
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    signIn(String(new FormData(form).get("token")).trim());
  };
  const refused = html`<p class="problem" role="alert">The server does not know that token.</p>`;
  return html`<header>${logo()}</header>
    <main tabindex="-1">
      <form id="sign-in" @submit=${submit}>
        <label class="field">
          <span>This server needs a token</span>
          <input
            type="password"
            name="token"
            required
            pattern=" *[!-~]+ *"
            title="A token has only ASCII letters, digits and marks"
          />
        </label>
        <button>Sign in</button>
        ${token() ? refused : nothing}
      </form>
    </main>`;
}

function logo() {
  return html`<span class="logo"><img src="static/icon.svg" alt="" /> Hitherto</span>`;
}

function spaceMenu() {
  const { own = [], all = [] } = ask("spaces", {}).reply ?? {};
  const others = all.filter((space) => own.length > 1 || space !== own[0]);
  /** @type {[string, string][]} */
  const options = [["", own.join(" + ")]];
  for (const space of others) options.push([space, space]);
  const chosen = own.length === 1 && view.space === own[0] ? "" : (view.space ?? "");
  return menu("Space", options, chosen, (space) => ({
    ...{ ...NO_PANEL, ...NO_FILTERS, space },
    ...{ entities: [], in: "", about: "", trace: "" },
  }));
}

/** @param {string | null} given */
function signIn(given) {
  keepToken(given);
  dropAll();
}
