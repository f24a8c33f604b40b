// Validity as bars, on the scale of the "true at" slider. An imprecise end fades out.

import { $, element } from "./dom.js";

const YEAR = 365.25 * 86_400_000;

export function showTimeline({ statements, at }, clock, chosen, onStatement) {
  const cursor = () => element("b", { style: { left: clock.percent(at) } });
  const rows = statements.map((statement) => {
    const { id, text, validity, kind, holds } = statement;
    return element(
      "button",
      {
        className: `row ${kind} ${holds} ${id === chosen ? "chosen" : ""}`,
        title: `${text}\n${validity}`,
        onclick: () => onStatement(id),
      },
      element("span", {}, text),
      element("div", {}, bar(statement, clock), cursor()),
    );
  });
  const list = $("#timeline");
  list.replaceChildren(...rows);
  const holding = $(".chosen", list) ?? $(".fact:not(.no)", list);
  if (holding && !list.matches(":hover"))
    list.scrollTop = holding.offsetTop - list.clientHeight / 2;
  const labels = ticks(clock, Math.max(2, $("#axis").clientWidth / 90));
  $("#axis").replaceChildren(
    ...labels.map(([at, text]) => element("span", { style: { left: clock.percent(at) } }, text)),
  );
}

function bar({ ranges, momentary }, clock) {
  const [from, surelyFrom, surelyUntil, until] = ranges.map((at, index) =>
    clock.share(at ?? (index < 2 ? -Infinity : Infinity)),
  );
  const stop = (share) => `${(100 * (share - from)) / (until - from || 1)}%`;
  const fading = `linear-gradient(to right, #0002, #000 ${stop(surelyFrom)}, #000 ${stop(surelyUntil)}, #0002)`;
  const style = {
    left: `${100 * from}%`,
    width: `${100 * (until - from)}%`,
    maskImage: momentary ? "" : fading,
  };
  return element("i", { className: momentary ? "moment" : "", style });
}

function ticks({ first, last }, most) {
  const years = (last - first) / YEAR;
  if (years < 2) {
    const text = (at) => new Date(at).toISOString().slice(...(years > 0.01 ? [0, 10] : [11, 19]));
    return [0.15, 0.5, 0.85]
      .map((share) => first + share * (last - first))
      .map((at) => [at, text(at)]);
  }
  const step =
    [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((step) => years / step <= most) ?? 5000;
  const start = (Math.floor(new Date(first).getUTCFullYear() / step) + 1) * step;
  const all = Array.from({ length: years / step + 1 }, (_, n) => start + n * step);
  return all.map((year) => [new Date(0).setUTCFullYear(year), year]).filter(([at]) => at <= last);
}
