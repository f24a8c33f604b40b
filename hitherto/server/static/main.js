// The whole page is one function of the view, which is the URL, and of the replies so far.

import { changesPage } from "./pages/changes.js";
import { entitiesPage } from "./pages/entities.js";
import { overviewPage } from "./pages/overview.js";
import { panel } from "./pages/panel.js";
import { queryPage } from "./pages/query.js";
import { tracesPage } from "./pages/traces.js";
import { clocks } from "./parts/clocks.js";
import { currentTab, header, signInPage } from "./parts/header.js";
import { printable } from "./parts/text.js";
import { drawWith } from "./state/drawing.js";
import { keepingFocus } from "./state/focus.js";
import { allRequests, ask, dropUnwanted } from "./state/requests.js";
import { isRefused } from "./state/server.js";
import { view } from "./state/view.js";
import { html, render } from "./vendor/lit.js";

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {unknown} body
 * @property {Extents | undefined} [extents] What its sliders span, if not the whole store.
 * @property {import("./parts/clocks.js").ClockUse} [valid]
 * @property {import("./parts/clocks.js").ClockUse} [known]
 */

const PAGES = {
  overview: overviewPage,
  graph: entitiesPage,
  changes: changesPage,
  query: queryPage,
  traces: tracesPage,
};

drawWith(() => {
  keepingFocus(() => render(page(), document.body));
  dropUnwanted();
  document.body.dataset.state = allRequests().some(({ isBusy }) => isBusy) ? "busy" : "drawn";
});

function page() {
  if (isRefused) return signInPage();
  const store = ask("store", { space: view.space }).reply;
  const { title, body, extents = store, ...uses } = PAGES[currentTab()]();
  document.title = title ? `${printable(title)} · Hitherto` : "Hitherto";
  return html`${header()}
    <div class="workspace">
      <div class="page">
        ${clocks(extents ?? { valid: null, learned: [], now: Date.now() }, uses)}
        <main tabindex="-1">${body}</main>
      </div>
      ${panel()}
    </div>`;
}
