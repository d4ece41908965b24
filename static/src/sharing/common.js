// What sharing, lectures and rooms have in common.

import { boot } from "../core/boot.js";
import { byId } from "../core/dom.js";
import { getSource } from "../core/editor.js";
import { isLong } from "../core/long-texts.js";
import { reason } from "../core/net.js";
import { readPlace } from "../core/place.js";
import { state } from "../core/state.js";
import { chosenFunction, chosenStage, shown } from "../core/workspace.js";

const POLL_MS = 30;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export { count } from "../core/status.js";

/** The link that the page was opened by, if any (app/sharing/links/routes.py). */
export const link = JSON.parse(byId("link-facts")?.textContent ?? "null");

/** What is on show. The server's choices are written out, since a later version may choose otherwise. */
export function showing() {
  const view = { stage: chosenStage(), function: chosenFunction(), tab: shown().tab, place: readPlace() };
  const chosen = Object.entries(view).filter(([, value]) => value);
  // An option that the state lacks is taken from `state.c`, which may be older than the options on show.
  const defaults = "stale" in document.body.dataset ? Object.fromEntries(boot.compileKeys.map((key) => [key, ""])) : {};
  // The server has a long log already, if it is the one on show.
  const isKnown = isLong(getSource()) && state.c && !("stale" in document.body.dataset || "compiling" in document.body.dataset);
  return { source: isKnown ? null : (getSource().toWellFormed?.() ?? getSource()), state: { ...defaults, ...state, ...Object.fromEntries(chosen) } };
}

export const isDrawing = () => "framing" in document.body.dataset || byId("view").hasAttribute("aria-busy");

/** Wait until the page shows the editor's text. */
export async function compiled() {
  while ("compiling" in document.body.dataset || "framing" in document.body.dataset) await pause(POLL_MS);
}

/** Whether the presenter's steps drive this page. */
export const isFollowing = () => Boolean(document.querySelector("#follow-bar:not([data-status=forked])"));

/** The response to a JSON request. A refusal is thrown, in words for the user. */
export async function send(method, path, body, { secret, signal } = {}) {
  const headers = { "Content-Type": "application/json", ...(secret && { "Room-Secret": secret }) };
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch(() => null);
  signal?.throwIfAborted();
  if (response?.ok) return response;
  throw new Error(response ? await reason(response) : "The server does not answer. Your text is unchanged.");
}

/** Run `task` while `element` says `busy`; then it says what the task returned, or what went wrong. */
export async function report(element, busy, task) {
  const say = (kind, text) => Object.assign(element, { textContent: text ?? "" }).setAttribute("data-kind", kind);
  say("busy", busy);
  try {
    say("done", await task());
  } catch (error) {
    say("error", error.message);
  }
}

async function copy(field) {
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    return document.execCommand("copy"); // over plain HTTP, browsers withhold the clipboard API
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  button.textContent = (await copy(byId(button.dataset.copy))) ? "Copied" : "Press Ctrl+C";
  await pause(2000);
  button.textContent = "Copy";
});
