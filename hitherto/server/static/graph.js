// The bipartite graph: entities are discs, and statements are cards.

import cytoscape from "./vendor/cytoscape.min.js";

const TYPE_COLOURS = ["#2563eb", "#db2777", "#ea580c", "#0891b2", "#65a30d", "#9333ea", "#b45309"];
const FONT = "system-ui, sans-serif";
const LONGEST_LABEL = 90;

const STYLE = Object.entries({
  node: {
    label: "data(label)",
    "font-family": FONT,
    "text-wrap": "wrap",
    color: "#172033",
    "overlay-opacity": 0,
  },
  ".entity": {
    width: 26,
    height: 26,
    "background-color": "data(colour)",
    "border-width": 3,
    "border-color": "#fff",
    "font-size": 13,
    "font-weight": 600,
    "text-valign": "bottom",
    "text-margin-y": 5,
    "text-max-width": 140,
    "text-outline-color": "#f8fafc",
    "text-outline-width": 3,
    "z-index": 3,
  },
  ".opened": {
    width: 44,
    height: 44,
    "font-size": 15,
    "outline-width": 2,
    "outline-color": "data(colour)",
  },
  ".statement": {
    shape: "round-rectangle",
    width: 152,
    height: "data(height)",
    "background-color": "#e6fbf7",
    "border-width": 1.5,
    "border-color": "#0d9488",
    "font-size": 12,
    "line-height": 1.25,
    "text-valign": "center",
    "text-max-width": 140,
    "z-index": 2,
  },
  ".event": { "background-color": "#fef6dc", "border-color": "#ca8a04" },
  ".statement.possibly": { "border-style": "dashed", "background-color": "#fff" },
  ".statement.no": {
    width: 18,
    height: 12,
    "background-color": "#e2e8f0",
    "border-color": "#b6c0d0",
    "z-index": 1,
    label: "data(when)",
    "font-size": 10,
    color: "#64748b",
    "text-valign": "bottom",
    "text-margin-y": 3,
  },
  ".entity.no": { "background-opacity": 0.3, "text-opacity": 0.5 },
  ".chosen": { "underlay-color": "#172033", "underlay-opacity": 0.12, "underlay-padding": 6 },
  edge: {
    width: 1.5,
    "line-color": "#64748b",
    "curve-style": "straight",
    label: "data(label)",
    "font-size": 10,
    "font-family": FONT,
    color: "#475569",
    "text-background-color": "#f8fafc",
    "text-background-opacity": 1,
    "text-background-padding": 2,
    "text-rotation": "autorotate",
    "overlay-opacity": 0,
  },
  "edge.possibly": { "line-style": "dashed" },
  "edge.no": { width: 1, "line-color": "#dbe1ea", label: "" },
}).map(([selector, style]) => ({ selector, style }));

export class Graph {
  #places = new Map(); // Kept for nodes that are gone too, so that they come back where they were.
  #types = [];
  #opened = "";

  constructor(container, { onEntity, onStatement }) {
    this.cy = cytoscape({
      container,
      style: STYLE,
      minZoom: 0.15,
      maxZoom: 2.5,
      autounselectify: true,
    });
    this.cy.on("tap", ".entity", ({ target }) => onEntity(target.data("key")));
    this.cy.on("tap", ".statement", ({ target }) => onStatement(target.data("key")));
    this.cy.on("dragfree", "node", ({ target }) =>
      this.#places.set(target.id(), { ...target.position() }),
    );
    this.cy.on("mouseover mouseout", "node", ({ type, target }) => {
      container.style.cursor = type === "mouseover" ? "pointer" : "";
      container.title = type === "mouseover" ? target.data("title") : "";
    });
    new ResizeObserver(() => (this.cy.resize(), this.#fit())).observe(container);
  }

  show({ opened, statements }, chosen) {
    const { cy } = this;
    const wanted = this.#elements(opened, statements, chosen);
    const key = opened.map(({ asked }) => asked).join("\n");
    const afresh = key !== this.#opened;
    if (afresh && opened.length === 1) this.#places.clear();
    this.#opened = key;
    const grown = this.#place(opened, statements);
    cy.batch(() => {
      cy.elements()
        .filter((one) => !wanted.has(one.id()))
        .remove();
      for (const [id, { data, classes }] of wanted) {
        const old = cy.getElementById(id);
        if (old.length) old.data(data).classes(classes);
        else cy.add({ data: { id, ...data }, classes, position: { ...this.#places.get(id) } });
      }
    });
    if (afresh && opened.length > 1) this.#untangle();
    if (afresh || grown) this.#fit();
  }

  #elements(opened, statements, chosen) {
    const nodes = new Map();
    const edges = new Map();
    const entity = ({ id, name, type }, classes) => {
      const data = {
        key: id,
        label: shortened(name),
        title: [name, type].filter(Boolean).join("\n"),
        colour: this.#colour(type),
      };
      nodes.set(`e${id}`, { data, classes: `entity ${classes}` });
    };
    for (const { id, text, validity, kind, holds, participants } of statements) {
      const label = shortened(text);
      const data = {
        key: id,
        label,
        title: `${text}\n${validity}`,
        when: validity.match(/-?\d{4}/)?.[0] ?? "",
        height: 16 + 15 * Math.ceil(label.length / 21),
      };
      nodes.set(`s${id}`, {
        data,
        classes: `statement ${kind} ${holds} ${id === chosen ? "chosen" : ""}`,
      });
      for (const one of participants) {
        if (holds !== "no" || !nodes.has(`e${one.id}`)) entity(one, holds);
        const role = /^\d+$/.test(one.role) ? "" : one.role;
        edges.set(JSON.stringify([id, one.id, role]), {
          data: { source: `s${id}`, target: `e${one.id}`, label: role },
          classes: holds,
        });
      }
    }
    for (const one of opened) entity(one, "opened");
    return new Map([...nodes, ...edges]);
  }

  // Statements go round their entity in order of time, and their other entities further out.
  #place(opened, statements) {
    const before = this.#places.size;
    const stretch = this.cy.width() > this.cy.height() * 1.3 ? 1.7 : 1;
    opened.forEach(({ id }, number) => {
      const centre = this.#put(`e${id}`, { x: 700 * number, y: 0 });
      const own = statements.filter(({ participants }) =>
        participants.some((one) => one.id === id),
      );
      const rings = Math.ceil(own.length / 16);
      own.forEach(({ id: statement, participants }, index) => {
        if (this.#places.has(`s${statement}`)) return;
        const at = (radius, turn = 0) => {
          const angle = Math.PI + (2 * Math.PI * (index + turn)) / Math.max(own.length, 2);
          return {
            x: centre.x + stretch * radius * Math.cos(angle),
            y: centre.y + radius * Math.sin(angle),
          };
        };
        let radius = 105 + 5 * Math.min(own.length, 24) + 75 * (index % rings);
        const vacant = own.length > 24 && this.#vacated(statements);
        while (!vacant && this.#crowded(at(radius))) radius += 30;
        this.#put(`s${statement}`, vacant || at(radius));
        const others = participants.filter((one) => !this.#places.has(`e${one.id}`));
        others.forEach((one, k) =>
          this.#put(
            `e${one.id}`,
            at(radius + 105, (k - (others.length - 1) / 2) * Math.min(0.5, own.length / 12)),
          ),
        );
      });
    });
    return this.#places.size > before;
  }

  // A hub shows only some of its statements at a time, and they take one another's places.
  #vacated(statements) {
    const shown = new Set(statements.map(({ id }) => `s${id}`));
    const [id, place] = [...this.#places].find(([id]) => id[0] === "s" && !shown.has(id)) ?? [];
    this.#places.delete(id);
    return place;
  }

  #crowded({ x, y }) {
    return [...this.#places.values()].some(
      (other) => Math.abs(other.x - x) < 45 && Math.abs(other.y - y) < 30,
    );
  }

  #put(id, place) {
    if (!this.#places.has(id)) this.#places.set(id, place);
    return this.#places.get(id);
  }

  #untangle() {
    const forces = {
      idealEdgeLength: 110,
      nodeRepulsion: 400000,
      nodeOverlap: 40,
      gravity: 0.4,
      numIter: 300,
    };
    this.cy
      .layout({
        name: "cose",
        animate: false,
        fit: false,
        nodeDimensionsIncludeLabels: true,
        ...forces,
      })
      .run();
    this.cy.nodes().forEach((node) => void this.#places.set(node.id(), { ...node.position() }));
  }

  // With room round the edge for the statements that a slider may turn into cards.
  #fit() {
    if (!this.cy.nodes().length) return;
    const { x1, y1, w, h } = this.cy.nodes().boundingBox();
    const zoom = Math.min(1.25, this.cy.width() / (w + 150), this.cy.height() / (h + 130));
    this.cy.viewport({
      zoom,
      pan: {
        x: this.cy.width() / 2 - zoom * (x1 + w / 2),
        y: this.cy.height() / 2 - zoom * (y1 + h / 2),
      },
    });
  }

  #colour(type) {
    if (!type) return "#64748b";
    if (!this.#types.includes(type)) this.#types.push(type);
    return TYPE_COLOURS[this.#types.indexOf(type) % TYPE_COLOURS.length];
  }
}

const shortened = (text) =>
  text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text;
