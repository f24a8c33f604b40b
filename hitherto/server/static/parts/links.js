// Where things lead: the changes to the view that open an entity, a statement or a query.

import { ask } from "../state/requests.js";
import { href, view } from "../state/view.js";
import { html } from "../vendor/lit.js";
import { isolated } from "./text.js";

/** @import { Changes } from "../state/view.js" */

const MOST_OPENED = 8;

/** @type {Changes} */
export const NO_PANEL = {
  ...{ statement: "", derived: "", spell: "", from: "" },
  ...{ "versions-page": "", "claims-page": "" },
};
/** @type {Changes} */
export const NO_FILTERS = { words: "", predicate: "", standing: "", page: "", "derived-page": "" };

/** The space that the view reads first. It is unknown until the server has said what a token's is. */
export function firstSpace() {
  return view.space ?? ask("spaces", {}).reply?.own[0];
}

/** @param {{ id: string, space: string }} entity @returns {Changes} */
export function toEntity({ id, space }) {
  return { ...NO_PANEL, ...NO_FILTERS, tab: "", entities: [id], in: unlessFirst(space) };
}

/** @param {string} id @returns {Changes} */
export function besideOpened(id) {
  return { ...NO_FILTERS, entities: [...view.entities, id].slice(-MOST_OPENED) };
}

/**
 * @param {{ id?: string, pattern?: string, validity?: string, space: string }} statement
 * @returns {Changes}
 */
export function toStatement({ id, pattern, validity, space }) {
  const which = pattern ? { derived: pattern, spell: validity } : { statement: id };
  return { ...NO_PANEL, ...which, from: unlessFirst(space) };
}

/** @param {string} query @returns {Changes} */
export function toQuery(query) {
  return { ...NO_PANEL, tab: "query", query, page: "" };
}

/** @param {Entity} entity */
export function entityLink(entity) {
  return html`<a href=${href(toEntity(entity))}>${isolated(entity.name)}</a>`;
}

/** @param {string} space */
function unlessFirst(space) {
  return space === firstSpace() ? "" : space;
}
