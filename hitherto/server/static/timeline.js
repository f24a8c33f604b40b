// Validity as bars, on the scale of the "true at" slider. An imprecise end fades out.

import { $, element } from "./dom.js";

export function showTimeline({ opened, statements, at }, clock, chosen, onStatement) {
  const cursor = () => element("b", { style: { left: clock.percent(at) } });
  // Rows that all start with one name would show little else.
  const subject = opened.length === 1 && statements.length > 5 ? `${opened[0].name} ` : null;
  const brief = (text) => (subject && text.startsWith(subject) ? text.slice(subject.length) : text);
  const rows = statements.map((statement) => {
    const { id, text, validity, kind, holds } = statement;
    return element(
      "button",
      {
        className: `row ${kind} ${holds} ${id === chosen ? "chosen" : ""}`,
        title: `${text}\n${validity}`,
        onclick: () => onStatement(id),
      },
      element("span", {}, brief(text)),
      element("div", {}, bar(statement, clock), cursor()),
    );
  });
  const list = $("#timeline");
  list.replaceChildren(...rows);
  const holding = $(".chosen", list) ?? $(".fact:not(.no)", list);
  if (holding && !list.matches(":hover"))
    list.scrollTop = holding.offsetTop - list.clientHeight / 2;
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
