// Calls to the server.

import { $ } from "./dom.js";
import { view } from "./view.js";

export async function call(path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({ ...body, space: view.space }),
  });
  if (response.status === 401) return login().then(() => call(path, body));
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(), reply.error);
  return reply;
}

export const query = (text, parameters = {}) => call("api/query", { query: text, parameters });

// One run at a time, and then one more if it was asked for meanwhile: a drag never builds a queue.
export function coalesced(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

function login() {
  const dialog = $("#login");
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    const keep = () =>
      resolve(sessionStorage.setItem("token", $("input", dialog).value.replace(/[^!-~]/g, "")));
    dialog.addEventListener("close", keep, { once: true });
  });
}
