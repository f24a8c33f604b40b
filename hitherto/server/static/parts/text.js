// Stored text and numbers, as the page shows them. Text only ever becomes text nodes.

import { html } from "../vendor/lit.js";

const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/**
 * Text with the characters spelt out that would reorder what follows them.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(REORDERING, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/**
 * Stored text, in its own direction. So is each name in it that stands between NULs.
 * @param {string} text
 */
export function isolated(text) {
  const parts = printable(text).split("\0");
  return html`<bdi>${parts.map((part, n) => (n % 2 ? html`<bdi>${part}</bdi>` : part))}</bdi>`;
}

/**
 * Several things, with a separator between them. Those that are empty are left out.
 * @param {unknown[]} parts
 */
export function joined(parts, separator = " · ") {
  return parts.filter(Boolean).flatMap((part, n) => (n ? [separator, part] : [part]));
}

/** @param {number} number */
export function figure(number) {
  return number.toLocaleString("en");
}

/** @param {number} number @param {string} noun */
export function counted(number, noun, plural = `${noun}s`) {
  return `${figure(number)} ${number === 1 ? noun : plural}`;
}

/**
 * An instant's literal, without the parts that a reader has no use for.
 * @param {string} literal
 */
export function moment(literal) {
  return literal.replace(/T00:00:00Z$|\.\d+(?=Z)/, "").replace(/T(.*)Z/, " $1 UTC");
}

/**
 * Text as a string of the language.
 * @param {string} text
 */
export function quoted(text) {
  return JSON.stringify(text);
}
