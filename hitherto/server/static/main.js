// Wiring: each control changes the view, and the view is drawn again.

import { call, coalesced } from "./api.js";
import { Clock } from "./clock.js";
import { $, element } from "./dom.js";
import { Graph } from "./graph.js";
import { answerPanel, entityPanel, statementPanel, tracesPanel } from "./panels.js";
import { showTimeline } from "./timeline.js";
import { read, save, view } from "./view.js";

const MOST_OPENED = 8;

let picture = { opened: [], statements: [] };

function change(changes, step = true) {
  Object.assign(view, changes);
  save(step);
  draw();
}

const onStatement = (statement) => change({ statement, tab: null });
const onEntity = (id) =>
  change({
    entities: [...new Set([...view.entities, id])].slice(-MOST_OPENED),
    statement: null,
    tab: null,
  });

const graph = new Graph($("#graph"), { onEntity, onStatement });
const valid = new Clock($("#as-of"), (period) => change({ "as-of": period }, false));
const known = new Clock($("#known-at"), (period) => change({ "known-at": period }, false));

const draw = coalesced(async () => {
  const { entities, "as-of": asOf, "known-at": knownAt } = view;
  try {
    picture = await call("explorer/around", { entities, as_of: asOf ?? "now", known_at: knownAt });
    $("#problem").hidden = true;
  } catch (error) {
    Object.assign($("#problem"), { hidden: false, textContent: error.message });
    return;
  }
  const { opened, learned, now } = picture;
  if (!view.entities.length) view.entities = opened.map(({ asked }) => asked);
  valid.show(view["as-of"], picture.at, picture.valid ?? [now - 3e10, now], now);
  known.show(view["known-at"], picture.known, [learned[0] ?? now - 3e10, now], now, learned);
  graph.show(picture, view.statement);
  showTimeline(picture, valid, view.statement, onStatement);
  $("#empty").hidden = opened.length > 0;
  $("#opened").replaceChildren(...(opened.length > 1 ? opened.map(chip) : []));
  document.title = [opened[0]?.name, "Hitherto"].filter(Boolean).join(" · ");
  document.body.dataset.drawn = `${asOf} ${knownAt}`;
  drawPanel();
});

function chip({ name, asked }) {
  const onclick = () => change({ entities: view.entities.filter((id) => id !== asked) });
  return element("button", { title: "Close", onclick }, name, " ×");
}

let answered = null; // The query whose answer is showing, which a slider need not run again.

const drawPanel = coalesced(async () => {
  const tab = view.tab ?? "details";
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaPressed = button.dataset.tab === tab;
    $(`#${button.dataset.tab}`).hidden = button.dataset.tab !== tab;
  }
  const target = $(tab === "query" ? "#answer" : tab === "traces" ? "#traces" : "#details");
  try {
    if (tab === "traces")
      target.replaceChildren(...(await tracesPanel((trace) => change({ trace }))));
    else if (tab !== "query")
      target.replaceChildren(
        ...(view.statement
          ? await statementPanel(view.statement)
          : entityPanel(picture, onStatement)),
      );
    else if (view.query && answered !== view.query)
      target.replaceChildren(...(await answerPanel((answered = view.query), onStatement)));
  } catch (error) {
    target.replaceChildren(element("pre", { className: "error" }, error.message));
    if (error.place && tab === "query") select(error.place);
  }
});

function select({ line, column, length }) {
  const box = $("#query textarea");
  const start =
    box.value
      .split("\n")
      .slice(0, line - 1)
      .join("\n").length +
    (line > 1) +
    column -
    1;
  box.focus();
  box.setSelectionRange(start, start + length);
}

const search = coalesced(async () => {
  const names = await call("explorer/names", { text: $("#name").value }).catch(() => []);
  const choice = ([name, type, id]) => {
    const onclick = () => {
      $("#name").value = "";
      $("#found").hidden = true;
      change({ entities: [id], statement: null });
    };
    return element(
      "li",
      {},
      element("button", { type: "button", onclick }, name, element("small", {}, type, ` @${id}`)),
    );
  };
  $("#found").replaceChildren(
    ...(names.length
      ? names.slice(0, 12).map(choice)
      : [element("li", {}, "No entity has such a name.")]),
  );
  $("#found").hidden = !$("#name").value;
});

$("#name").oninput = search;
$("#search").onsubmit = (event) => (event.preventDefault(), $("#found button")?.click());
$("#space").onchange = ({ target }) =>
  change({ space: target.value.trim() || null, entities: [], statement: null, trace: null });
$("nav").onclick = ({ target }) => target.dataset.tab && change({ tab: target.dataset.tab });
$("#query textarea").onkeydown = (event) =>
  event.key === "Enter" && (event.ctrlKey || event.metaKey)
    ? $("#query").requestSubmit()
    : undefined;
$("#query").onsubmit = (event) => {
  event.preventDefault();
  answered = null;
  change({ query: $("#query textarea").value });
};

function load() {
  read();
  $("#space").value = view.space ?? "";
  $("#query textarea").value = view.query ?? "";
  draw();
}

addEventListener("popstate", load);
load();
