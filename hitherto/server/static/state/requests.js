// What the page wants from the server. Each drawing asks anew for all that it shows, so a request
// that the latest drawing did not ask for is no longer wanted, and is stopped.

import { redraw } from "./drawing.js";
import { call, Failure } from "./server.js";

const GRACE = 250; // A younger call may finish, so that a drag shows pictures on its way.
const SLOW = 400;
const FIRST_RETRY = 1000;
const LONGEST_RETRY = 8000;

/**
 * The request for one place on the page, and what has come of it.
 * @template {keyof Replies} Name
 */
export class Request {
  /** @type {Replies[Name] | undefined} It is of earlier details for as long as this is busy. */
  reply;
  /** @type {Failure | undefined} */
  failure;
  isCancelled = false;
  /** Whether it has been busy for long enough to say so. */
  isSlow = false;

  #name;
  #subject;
  #wanted = "";
  #answered = "";
  /** @type {{ body: string, started: number, controller: AbortController } | undefined} */
  #running;
  #nextStart = 0;
  #turningSlow = 0;
  #retryDelay = FIRST_RETRY;

  /** @param {Name} name @param {object} subject */
  constructor(name, subject) {
    this.#name = name;
    this.#subject = subject;
  }

  get isBusy() {
    return this.#wanted !== this.#answered;
  }

  /** The reply, only if it is to what is wanted now. */
  get current() {
    return this.isBusy ? undefined : this.reply;
  }

  /** @param {object} details */
  want(details) {
    const body = JSON.stringify({ ...this.#subject, ...details });
    if (body === this.#wanted) return;
    this.#wanted = body;
    this.#answered = "";
    this.failure = undefined;
    this.isCancelled = false;
    const age = this.#running ? Date.now() - this.#running.started : GRACE;
    if (age < GRACE) this.#startIn(GRACE - age);
    else this.#start();
  }

  again() {
    this.#answered = "";
    this.failure = undefined;
    this.isCancelled = false;
    this.#start();
    redraw();
  }

  cancel() {
    this.stop();
    this.#answered = this.#wanted;
    this.reply = undefined;
    this.isCancelled = true;
    redraw();
  }

  stop() {
    this.#running?.controller.abort();
    this.#running = undefined;
    this.isSlow = false;
    clearTimeout(this.#nextStart);
    clearTimeout(this.#turningSlow);
  }

  /** @param {number} delay */
  #startIn(delay) {
    clearTimeout(this.#nextStart);
    this.#nextStart = setTimeout(() => this.#start(), delay);
  }

  async #start() {
    const wasSlow = this.isSlow;
    this.stop();
    this.isSlow = wasSlow;
    const running = { body: this.#wanted, started: Date.now(), controller: new AbortController() };
    this.#running = running;
    this.#turningSlow = setTimeout(() => {
      this.isSlow = true;
      redraw();
    }, SLOW);
    const outcome = await call(this.#name, JSON.parse(running.body), running.controller.signal);
    if (this.#running !== running) return;
    this.stop();
    if (running.body === this.#wanted) this.#settle(outcome);
    else {
      if (!(outcome instanceof Failure)) this.reply = outcome;
      this.#start();
    }
    redraw();
  }

  /** @param {Replies[Name] | Failure} outcome */
  #settle(outcome) {
    this.#answered = this.#wanted;
    [this.reply, this.failure] = outcome instanceof Failure ? [undefined, outcome] : [outcome];
    if (this.failure?.isPassing) {
      this.#startIn(this.#retryDelay);
      this.#retryDelay = Math.min(2 * this.#retryDelay, LONGEST_RETRY);
    } else this.#retryDelay = FIRST_RETRY;
  }
}

/** @type {Map<string, Request<keyof Replies>>} */
const requests = new Map();
/** @type {Set<string>} */
const asked = new Set();

/**
 * Ask for something that this drawing shows. Asking again for the same sends nothing.
 * @template {keyof Replies} Name
 * @param {Name} name
 * @param {object} subject The arguments that say what it is of. With others, it starts empty.
 * @param {object} details The rest. While they change, the last reply stays, marked as stale.
 */
export function ask(name, subject, details = {}) {
  const key = JSON.stringify([name, subject]);
  const request = requests.get(key) ?? new Request(name, subject);
  requests.set(key, request);
  asked.add(key);
  request.want(details);
  return /** @type {Request<Name>} */ (request);
}

/** Stop and forget each request that has not been asked for since this was last called. */
export function dropUnwanted() {
  for (const [key, request] of requests) {
    if (asked.has(key)) continue;
    request.stop();
    requests.delete(key);
  }
  asked.clear();
}

/** Forget every reply, as when the token changes. */
export function dropAll() {
  asked.clear();
  dropUnwanted();
  redraw();
}

/** @returns {Request<keyof Replies>[]} */
export function allRequests() {
  return [...requests.values()];
}
