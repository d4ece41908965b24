// Swapping fragments in, and starting a tab's script on what arrives.

import htmx from "htmx.org";
import { patientFetch, reason } from "./net.js";
import { state } from "./state.js";
import { NO_ANSWER, trouble } from "./status.js";

Object.assign(htmx.config, {
  history: false, // state.js owns the URL
  includeIndicatorCSS: false,
  defaultSettleDelay: 0,
  defaultTimeout: 0, // the server has its own limits, and a queue may be long
});

const widgets = [];
const swapListeners = [];

/** Call `start(element)` once for each match, now and later. It may return a clean-up function. */
export function onMount(selector, start) {
  widgets.push({ selector, start, running: new Map() });
}

export function afterSwap(listener) {
  swapListeners.push(listener);
}

export function swap(target, text, style = "innerHTML") {
  return htmx.swap({ text, target, swap: style, sourceElement: target });
}

export function mountAll() {
  // The Content-Security-Policy forbids style attributes in markup, but not setting them here.
  for (const element of document.querySelectorAll("[data-style]")) {
    element.style.cssText = element.dataset.style;
    delete element.dataset.style;
  }
  for (const { selector, start, running } of widgets) {
    for (const [element, stop] of running) {
      if (element.isConnected) continue;
      running.delete(element);
      if (typeof stop === "function") stop();
    }
    for (const element of document.querySelectorAll(selector)) {
      if (!running.has(element)) running.set(element, start(element));
    }
  }
  for (const listener of swapListeners) listener();
}

document.addEventListener("htmx:after:swap", mountAll);

/** Always answers with something that can stand where the fragment would. */
async function fetchFragment(url, options) {
  const response = await patientFetch(url, options).catch(() => null);
  options.signal?.throwIfAborted();
  return response?.ok ? response : new Response(trouble(response ? await reason(response) : NO_ANSWER).outerHTML);
}

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  ctx.fetch = fetchFragment;
  ctx.request.headers.Accept = "*/*"; // a refusal for "text/html" is a whole page
  if (ctx.request.method !== "POST" || !ctx.request.action.startsWith("page/")) return;
  for (const [key, value] of Object.entries(state)) ctx.request.body.has(key) || ctx.request.body.set(key, value);
});
