// The bipartite graph: the opened entities, their statements, and the others who take part.
// The nodes are ordinary text in a grid, so they never overlap or shrink. Edges are drawn after.

import { href } from "../state/view.js";
import { html, nothing, render, repeat, svg } from "../vendor/lit.js";
import { besideOpened, toEntity, toStatement } from "./links.js";
import { statementCard } from "./statements.js";
import { counted, isolated, joined, printable } from "./text.js";

const MOST_BESIDE = 4;
const HUES = [220, 330, 25, 190, 100, 275, 50];

/** @typedef {{ from: string, to: string, className: string }} Edge */

/** @param {Replies["graph"]} reply */
export function graph({ opened, statements }) {
  const placed = new Set(opened.map(({ id }) => id));
  /** @type {Edge[]} */
  const edges = [];
  const rows = statements.map((statement) => {
    const { id, participants, kind, standing } = statement;
    const beside = [];
    for (const one of participants) {
      if (placed.has(one.id) || beside.length === MOST_BESIDE) continue;
      placed.add(one.id);
      beside.push(one);
    }
    const drawn = participants.filter((one) => placed.has(one.id));
    for (const one of drawn) {
      const ends = [`entity ${one.id}`, `statement ${id}`];
      const [from, to] = opened.some(({ id }) => id === one.id) ? ends : ends.toReversed();
      const edge = { from, to, className: `${kind} ${standing}` };
      if (standing === "true" || standing === "possibly") edges.push(edge);
      else edges.unshift(edge); // so that it is drawn under those that hold
    }
    return { statement, beside, left: participants.length - drawn.length };
  });
  return html`<div id="graph" role="group" aria-label="Graph">
    <graph-edges .edges=${edges}></graph-edges>
    <div class="opened" style="--rows: ${Math.max(1, Math.min(rows.length, 7))}">
      ${opened.map((entity) => html`<span class="node" data-node="entity ${entity.id}">${disc(entity)}</span>`)}
    </div>
    ${repeat(
      rows,
      ({ statement }) => statement.id,
      ({ statement, beside, left }) =>
        html`${statementCard(statement, `statement ${statement.id}`)}
          <div class="beside">${beside.map(neighbour)} ${left ? more(statement, left) : nothing}</div>`,
    )}
  </div>`;
}

/** @param {Entity} entity */
function disc({ name, type }) {
  const code = [...(type ?? "")].reduce(
    (sum, letter) => 31 * (sum % 1e6) + letter.charCodeAt(0),
    0,
  );
  const colour = type ? `background: hsl(${HUES[code % HUES.length]} 70% 52%)` : nothing;
  return html`<i class="disc" style=${colour}></i>
    <span>${isolated(name)} <small>${joined([type])}</small></span>`;
}

/** @param {Entity} entity */
function neighbour(entity) {
  const label = `Open ${printable(entity.name)} beside`;
  return html`<span class="node" data-node="entity ${entity.id}">
    <a href=${href(toEntity(entity))}>${disc(entity)}</a>
    <a class="add" href=${href(besideOpened(entity.id))} title=${label} aria-label=${label}>+</a>
  </span>`;
}

/** @param {Statement} statement @param {number} count */
function more(statement, count) {
  const text = counted(count, "other");
  return html`<a class="more" href=${href(toStatement(statement))}>and ${text}</a>`;
}

/** Draws lines between the nodes beside it, whenever they change or move. */
class GraphEdges extends HTMLElement {
  /** @type {Edge[]} */
  #edges = [];
  #observer = new ResizeObserver(() => this.#draw());

  /** @param {Edge[]} edges */
  set edges(edges) {
    this.#edges = edges;
    queueMicrotask(() => this.#draw());
  }

  connectedCallback() {
    this.#observer.observe(this);
  }

  disconnectedCallback() {
    this.#observer.disconnect();
  }

  #draw() {
    const origin = this.getBoundingClientRect();
    const boxes = new Map();
    for (const node of this.parentElement?.querySelectorAll("[data-node]") ?? []) {
      const { x, y, width, height } = node.getBoundingClientRect();
      const box = new DOMRect(x - origin.x, y - origin.y, width, height);
      boxes.set(node.getAttribute("data-node"), box);
    }
    const lines = this.#edges
      .filter(({ from, to }) => boxes.has(from) && boxes.has(to))
      .map(
        ({ from, to, className }) =>
          svg`<path class=${className} d=${curve(boxes.get(from), boxes.get(to))} />`,
      );
    render(html`<svg aria-hidden="true">${lines}</svg>`, this);
  }
}
customElements.define("graph-edges", GraphEdges);

/**
 * A line to the left side of a box: from the right of another, or from one above it.
 * @param {DOMRect} from @param {DOMRect} to
 */
function curve(from, to) {
  const [start, end] = [from.y + from.height / 2, to.y + to.height / 2];
  if (to.left < from.right) return `M${from.left},${start}H2V${end - 8}q0,8 8,8H${to.left}`;
  const middle = (from.right + to.left) / 2;
  return `M${from.right},${start}C${middle},${start} ${middle},${end} ${to.left},${end}`;
}
