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
 * Text as a string of the language.
 * @param {string} text
 */
export function quoted(text) {
  return JSON.stringify(text);
}

/**
 * The total of some counts by name.
 * @param {Record<string, number>} counts
 */
export function sum(counts) {
  return Object.values(counts).reduce((total, count) => total + count, 0);
}
