// What the page says of itself: the line under the editor, toasts, and what could not be loaded.

import { byId, element } from "./dom.js";

export const NO_ANSWER = "The server does not answer.";
const TOAST_MS = 6000;

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** What stands between backticks is set as code. */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** `kind` is "busy", "ok", "error" or "waiting". `manual` is the part of it that says more. */
export function showStatus(kind, text, manual) {
  const status = byId("status");
  status.dataset.kind = kind;
  status.replaceChildren(...prose(text));
  if (manual) status.append(" ", element("a", { href: `manual/guide/${manual}`, target: "_blank" }, "Manual"));
}

/** Stands in for a tab, or a part of one, that could not be loaded. */
export function trouble(text) {
  const retry = element("button", { className: "button retry" }, "Try again");
  return element("div", { className: "empty", role: "alert" }, element("p", {}, ...prose(text)), retry);
}

let timer;

export function toast(text) {
  byId("toast").replaceChildren(...prose(text));
  clearTimeout(timer);
  timer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}
