// The program in the editor: compiling it as it is typed, and replacing it.
// `state.c` names the last compilation that could be shown, so a typo never blanks the views.

import { boot } from "./boot.js";
import { byId } from "./dom.js";
import { leaveDraft, openingDraft, saveDraft } from "./draft.js";
import { editorEvents, getSource, goTo, showDiagnostics, showLanguage, showSource } from "./editor.js";
import { swap } from "./mount.js";
import { ask, jsonLines, latest, reason } from "./net.js";
import { attach, onTravel, reset, state, subscribe, update } from "./state.js";
import { NO_ANSWER, showStatus } from "./status.js";

const TYPING_PAUSE_MS = 300;
const QUICK_COMPILE_MS = 200; // a compilation this quick is shown whole, so nothing flickers
const RECONNECT_MS = 3000;

/** Dispatches "progress" when `state.c` has more stages, and "finished". */
export const programEvents = new EventTarget();

let timer;
let edited = false; // whether the text is the user's own, rather than an example's or a link's

const run = latest(async (signal) => {
  const source = getSource();
  const started = performance.now();
  attach({ source, compiled: false, edited }); // so that Back finds it, whatever the answer is
  showStatus("busy", "Compiling…");
  const onWait = (seconds) => showStatus("waiting", `The server is busy. Trying again in ${seconds} s; your text is safe.`);
  const response = await ask("compile", { source }, { signal, onWait });
  if (!response.ok) return fail(await reason(response));
  for await (const event of jsonLines(response)) {
    if (event.kind === "waiting") showStatus("waiting", event.message);
    if (event.kind === "progress") progress(event, performance.now() - started);
    if (event.kind === "refused") return fail(event.message);
    if (event.kind === "finished") return finish(event);
  }
  disconnected();
}, disconnected);

export function compile() {
  loadOutcome.cancel();
  clearTimeout(timer);
  document.body.dataset.compiling = "";
  return run();
}

function compileLater(delay) {
  run.cancel();
  clearTimeout(timer);
  document.body.dataset.compiling = "";
  timer = setTimeout(compile, delay);
}

function disconnected() {
  showStatus("waiting", `${NO_ANSWER} Trying again; your text is safe.`);
  compileLater(RECONNECT_MS);
}

function fail(message) {
  showStatus("error", message);
  settle(true);
}

function settle(stale) {
  document.body.toggleAttribute("data-stale", stale);
  delete document.body.dataset.compiling;
}

function progress({ id, stage, ready }, elapsed) {
  showStatus("busy", `Compiling… ${stage}`);
  if (!ready || elapsed < QUICK_COMPILE_MS) return;
  document.body.removeAttribute("data-stale");
  update({ c: id }, { replace: true, cause: "page" });
  programEvents.dispatchEvent(new Event("progress"));
}

/** Show what app/page/compiling.py's `outcome` says of a compilation. */
export function showOutcome({ ok, language, diagnostics, problems, message }) {
  showLanguage(language);
  showDiagnostics(diagnostics);
  swap(byId("problems"), problems);
  showStatus(ok ? "ok" : "error", message);
}

const loadOutcome = latest(async (signal) => {
  const response = await ask("outcome", {}, { signal });
  if (response.ok) showOutcome(await response.json());
});

function finish(outcome) {
  const { id, viewable } = outcome;
  showOutcome(outcome);
  if (viewable || !state.c) update({ c: id }, { replace: true, cause: "page" });
  attach({ compiled: viewable });
  programEvents.dispatchEvent(new Event("finished"));
  settle(state.c !== id);
}

/**
 * Put another program in the editor, in the state `next`; Back returns to this one.
 * With `next.c` it is taken as compiled already.
 */
export function setSource(source, next = {}, { replace = false, own = false, cause = "page" } = {}) {
  attach({ source, compiled: Boolean(next.c), edited: (edited = own) }, { push: !replace });
  showSource(source);
  reset(next, { replace: true, cause });
  if (own) saveDraft(source, state);
  else leaveDraft();
  if (next.c) showCompiled({ quietly: cause === "live" });
  else compile();
}

function showCompiled({ quietly = false } = {}) {
  run.cancel();
  clearTimeout(timer);
  byId("problems").replaceChildren();
  showStatus("ok", "Compiled");
  settle(false);
  if (!quietly) queueMicrotask(loadOutcome); // on Back, the state changes a moment later
}

export function startProgram() {
  const bare = !location.search && location.pathname === new URL(document.baseURI).pathname;
  const draft = openingDraft(bare);
  const entry = history.state; // after a reload, or Back from another site
  const source = draft?.source ?? entry?.attached.source ?? boot.source;
  const opening = { ...(entry?.state ?? draft?.state ?? boot.state) };
  const known = source === boot.source && opening.c && opening.c === boot.state.c;
  edited = Boolean(draft ?? entry?.attached.edited);
  showSource(source);
  attach({ source, compiled: known, edited });
  reset(opening, { replace: true, cause: "page" });
  if (source !== boot.source) byId("expired")?.remove();
  if (known) showCompiled();
  else compile();
}

editorEvents.addEventListener("edit", () => {
  const source = getSource();
  // The first edit of an example leaves the example behind for Back.
  if (!edited) attach({ source, compiled: false, edited: (edited = true) }, { push: true });
  // A half-typed loop may never end, so only a visible Run tab follows the typing.
  update({ sel: null, example: null, ran: state.tab === "run" ? state.ran : null }, { replace: true });
  saveDraft(source, state);
  compileLater(TYPING_PAUSE_MS);
});

subscribe((changed, cause) => {
  if (edited) saveDraft(getSource(), state);
  const outdated = boot.compileKeys.some((key) => changed.has(key)) || (changed.has("c") && !state.c);
  if (cause === "user" && outdated) compile();
});

onTravel((entry) => {
  edited = entry.edited;
  showSource(entry.source);
  if (!edited) leaveDraft();
  if (entry.compiled) showCompiled();
  else compileLater(0);
});

byId("problems").addEventListener("click", ({ target }) => {
  const place = target.closest("[data-go]")?.dataset.go;
  if (place) goTo(place.split(":").map(Number));
});
