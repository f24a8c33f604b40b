// What is being looked at. It lives in the URL, so that it can be shared.

const NAMES = ["as-of", "known-at", "space", "statement", "query", "trace", "tab"];

export const view = {};

export function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of NAMES) view[name] = given.get(name) || null;
  view.entities = given.getAll("entity");
}

let saving;

// A step can be gone back from. Browsers limit how often the URL changes, so a drag waits a little.
export function save(step) {
  clearTimeout(saving);
  const pairs = [
    ...view.entities.map((id) => ["entity", id]),
    ...NAMES.map((name) => [name, view[name]]),
  ];
  const hash = `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
  if (step) history.pushState(null, "", hash);
  else saving = setTimeout(() => history.replaceState(null, "", hash), 100);
}
