// A request that takes long may be waiting for the C or C++ library to be built. If so, says how far that has come.

import { byId, element } from "./dom.js";
import { state } from "./state.js";

const POLL_MS = 1000;

let pending = 0;
let timer = null;

function show(library) {
  const banner = byId("library-wait");
  if (!banner) return;
  if (!library) return banner.replaceChildren();
  if (banner.dataset.library !== library.title || !banner.firstChild) {
    const text = `Building ${library.title}. This is done only once, and does not count against the run’s time limit. `;
    banner.replaceChildren(element("p", { className: "notice" }, text, element("progress", { ariaLabel: "Built so far" })));
    banner.dataset.library = library.title;
  }
  banner.querySelector("progress").value = library.fraction;
}

async function poll() {
  const answer = await fetch(`page/library?c=${encodeURIComponent(state.c ?? "")}`)
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  show(pending && answer);
  timer = pending ? setTimeout(poll, POLL_MS) : null;
}

function begin() {
  pending += 1;
  timer ??= setTimeout(() => (pending ? poll() : (timer = null)), POLL_MS);
}

function end() {
  pending -= 1;
  if (!pending) show(null);
}

/** Watches for a build while the request is under way. */
export function watched(request) {
  begin();
  return request.finally(end);
}

document.addEventListener("htmx:before:request", begin);
document.addEventListener("htmx:finally:request", end);
