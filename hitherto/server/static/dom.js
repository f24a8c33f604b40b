// Building the page. Text only ever goes in as text nodes, so nothing stored can become markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const stamp = (text) => text?.replace(/T00:00:00Z$|\.\d+(?=Z)/, "").replace("T", " ");
