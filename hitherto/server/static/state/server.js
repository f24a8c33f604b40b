// Calls to the server, and the token that they carry.

import { redraw } from "./drawing.js";

const TOKEN = "token";

/** Whether the server has asked for a token, or for another than the one kept. */
export let isRefused = false;

/** Why a call gave no reply. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {number} status The HTTP status, or 0 if the server was not reached.
   * @param {{ line: number, column: number, length: number } | null} place Where in a query it is.
   */
  constructor(message, status = 0, place = null) {
    super(message);
    this.status = status;
    this.place = place;
  }

  /** Whether the same call may succeed later. */
  get isPassing() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/**
 * @template {keyof Replies} Name
 * @param {Name} name
 * @param {object} body
 * @param {AbortSignal | null} signal
 * @returns {Promise<Replies[Name] | Failure>}
 */
export async function call(name, body, signal = null) {
  const headers = new Headers({ "Content-Type": "application/json" });
  const sent = token();
  if (sent) headers.set("Authorization", `Bearer ${sent}`);
  const request = { method: "POST", headers, body: JSON.stringify(body), signal };
  const response = await fetch(`_explorer/${name}`, request).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  if (response?.status === 401 && sent === token()) {
    isRefused = true;
    redraw();
  }
  if (!response || response.ok) return new Failure("The server cannot be reached.");
  const message = reply?.error?.message ?? `The server replied with the status ${response.status}.`;
  return new Failure(message, response.status, reply?.error?.place);
}

export function token() {
  return sessionStorage.getItem(TOKEN);
}

/** @param {string | null} given */
export function keepToken(given) {
  isRefused = false;
  if (given) sessionStorage.setItem(TOKEN, given);
  else sessionStorage.removeItem(TOKEN);
}
