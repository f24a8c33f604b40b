// The store's time zone, in which periods are read, and so in which every time is shown.

import { ask } from "../state/requests.js";
import { view } from "../state/view.js";

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/** Its name, once the server has given it. */
export function zoneName() {
  return ask("store", { space: view.space }).reply?.timezone;
}

/**
 * What the zone's clocks read at an instant, in milliseconds since they read 1970.
 * @param {number} instant
 */
export function wallClock(instant) {
  const timeZone = zoneName() ?? "UTC";
  if (timeZone === "UTC" || !Number.isFinite(instant)) return instant;
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    format.format(instant).match(/GMT([+-])(\d+):(\d+)(?::(\d+))?/) ?? [];
  const offset = 1000 * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
  return sign === "-" ? instant - offset : instant + offset;
}

/**
 * A literal as a reader wants it. An instant is given in the zone, and at midnight as its day.
 * @param {string} literal
 */
export function moment(literal) {
  if (!/^\d{4}-.*T.*Z$/.test(literal) || !zoneName()) return literal;
  const [day, time] = new Date(wallClock(Date.parse(literal))).toISOString().split(/[T.]/);
  return time === "00:00:00" ? day : `${day} ${time}`;
}
