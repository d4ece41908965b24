// The program in the editor: compiling it as it is typed, and replacing it.
// `state.c` names the last compilation that could be shown, so a typo never blanks the views.
// A history entry names its program, so Back changes the view and finds that program's latest text.

import { boot } from "./boot.js";
import { byId } from "./dom.js";
import { findDraft, held, noteLeaving, openingDraft, saveDraft } from "./draft.js";
import { editorEvents, getSource, goTo, showDiagnostics, showLanguage, showSource } from "./editor.js";
import { isLong, isStandIn, loadText, textAtHand } from "./long-texts.js";
import { swap } from "./mount.js";
import { ask, jsonLines, latest, reason } from "./net.js";
import { holdPlace } from "./place.js";
import { typedInput, withInput } from "./run.js";
import { attach, reset, state, subscribe, update } from "./state.js";
import { NO_ANSWER, showStatus, toast } from "./status.js";
import { newId } from "./storage.js";

const TYPING_PAUSE_MS = 300;
const LOG_TYPING_PAUSE_MS = 1000;
const QUICK_COMPILE_MS = 200; // a compilation this quick is shown whole, so nothing flickers
const RECONNECT_MS = 3000;
const HOME = new URL(document.baseURI).pathname;

/** Dispatches "progress" when `state.c` has more stages, "finished", and "replaced" by another program. */
export const programEvents = new EventTarget();

let timer;
let isTypingInLog = false;
let awaited; // the stand-in of a long text that is being loaded
let program = {}; // a draft (draft.js) if it is the user's `own`; an example or a link has only an id

export const currentSlot = () => program.slot;

const run = latest(async (signal) => {
  const source = getSource();
  const started = performance.now();
  if (isTypingInLog) keepNow();
  attach({ source: held(source), compiled: false });
  if (isLong(source) && source.length > boot.dumpBytes) return fail(tooLarge("The log", "dump_bytes", boot.dumpBytes), "deployment#limits");
  showStatus("busy", "Compiling…");
  const onWait = (seconds) => showStatus("waiting", `The server is busy. Trying again in ${seconds} s; your text is safe.`);
  const response = await ask("compile", { source }, { signal, onWait });
  if (!response.ok) return fail(await reason(response));
  for await (const event of jsonLines(response)) {
    if (event.kind === "waiting") showStatus("waiting", event.message);
    if (event.kind === "progress") progress(event, performance.now() - started);
    if (event.kind === "refused") return fail(event.message, event.manual);
    if (event.kind === "finished") return finish(event);
  }
  disconnected();
}, disconnected);

export const tooLarge = (what, limit, bytes) => `${what} is too large: the limit \`${limit}\` is ${bytes.toLocaleString("en")}.`;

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

function fail(message, manual) {
  showStatus("error", message, manual);
  settle(true);
}

/** If `stale`, the views are of an earlier text than the editor's. */
export function settle(stale) {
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

/** Save the program, if it is the user's. */
export function keep() {
  if (program.own && !isTypingInLog) program = saveDraft(program, held(getSource()), state);
}

function keepNow() {
  isTypingInLog = false;
  keep();
}

/** The user's own program leaves the address of a link or a room, which would open on theirs. */
function record(source, compiled, { push = false } = {}) {
  const { id, own, edited } = program;
  attach({ program: id, edited, source: held(source), compiled }, { push, path: own && push ? HOME : undefined });
}

/** `compiled` says that `next.c` is the compilation of `source`. */
function show(chosen, text, view, how) {
  const source = textAtHand(text);
  awaited = source === undefined ? text : null;
  if (!awaited) return showText(chosen, source, view, how);
  document.body.dataset.compiling = "";
  loadText(text).then((loaded) => {
    if (awaited !== text) return;
    if (loaded !== undefined) return show(chosen, loaded, view, how);
    toast("This browser no longer has that log. Open its file again.");
    setSource(boot.source, boot.state, { replace: true });
  });
}

function showText(chosen, source, { place, ...next }, { compiled, push = false, cause = "page" }) {
  keepNow();
  const replaced = chosen.id !== program.id;
  if (replaced && program.edited && source !== getSource()) toast("Your program is kept under Recent.");
  const undoable = Boolean(program.id) && cause !== "live";
  program = chosen;
  record(source, compiled, { push });
  showSource(source, { undoable });
  reset(next, { replace: true, cause });
  keep();
  if (cause !== "live") holdPlace(place);
  if (replaced) programEvents.dispatchEvent(new Event("replaced"));
  if (compiled) showCompiled({ quietly: cause === "live" });
  else compile();
}

/**
 * Put another program in the editor, in the state `next`; Back returns to this one.
 * With `next.c` it is taken as compiled already. With a draft as `own`, it is kept as the user's.
 */
export function setSource(source, next = {}, { replace = false, own = null, cause = "page" } = {}) {
  const chosen = { ...own, own: Boolean(own), id: newId() };
  show(chosen, source, next, { compiled: Boolean(next.c), push: !replace, cause });
}

/** A half-typed loop may never end, so only a visible Run tab follows the typing. */
const afterEdit = ({ tab, ran }) => ({ sel: null, example: null, prove: null, ran: tab === "run" ? ran : null });

/** Show a history entry's view of its program, with the text and input as the user last had them. */
function resume({ state: left, attached }, { trusted, cause }) {
  keepNow();
  const draft = findDraft(attached.program);
  const chosen = draft ?? { id: attached.program ?? newId(), own: attached.edited, edited: attached.edited };
  const source = draft?.source ?? attached.source;
  const same = source === attached.source;
  let next = draft ? withInput(left, typedInput(draft.state)) : left;
  if (!same) next = { ...next, ...afterEdit(next), c: draft.state.c };
  show(chosen, source, next, { compiled: trusted && same && attached.compiled, cause });
}

function showCompiled({ quietly = false } = {}) {
  run.cancel();
  clearTimeout(timer);
  byId("problems").replaceChildren();
  showStatus("ok", "Compiled");
  settle(false);
  if (quietly) loadOutcome.cancel(); // a late answer would replace the presenter's errors
  else loadOutcome();
}

export function startProgram() {
  const entry = history.state; // after a reload, or Back from another site
  const draft = openingDraft(!location.search && location.pathname === HOME);
  if (entry && (entry.attached.program || !draft)) {
    // The server may have forgotten the compilation since.
    const trusted = entry.attached.source === held(boot.source) && entry.state.c === boot.state.c;
    resume(entry, { trusted, cause: "page" });
  } else if (draft) {
    show({ ...draft, own: true, id: newId() }, draft.source, draft.state, { compiled: false });
  } else {
    setSource(boot.source, boot.state, { replace: true });
  }
  if (getSource() !== boot.source) byId("expired")?.remove();
}

editorEvents.addEventListener("edit", ({ detail: isPaste }) => {
  const wasKept = program.edited && isStandIn(program.source ?? "");
  awaited = null;
  // The first edit of an example leaves the example behind for Back.
  if (!program.edited) {
    program = { ...program, id: newId(), own: true, edited: true };
    record(getSource(), false, { push: true });
  }
  isTypingInLog = isLong(getSource()) && wasKept; // to copy it at each key would stall the page
  update(afterEdit(state), { replace: true });
  keep();
  compileLater(isTypingInLog ? LOG_TYPING_PAUSE_MS : isPaste ? 0 : TYPING_PAUSE_MS);
});

subscribe((changed, cause) => {
  if (cause === "typing") program.own = true;
  keep();
  const outdated = boot.compileKeys.some((key) => changed.has(key)) || (changed.has("c") && !state.c);
  if (cause === "user" && outdated) compile();
});

addEventListener("popstate", ({ state: entry }) => entry && resume(entry, { trusted: true, cause: "history" }));
addEventListener("beforeunload", () => isTypingInLog && keepNow(), { capture: true }); // before the check for unfinished writes
addEventListener("pagehide", keep); // another tab may have gone on with the same draft
addEventListener("pagehide", () => noteLeaving(program.own && program));

byId("problems").addEventListener("click", ({ target }) => {
  const place = target.closest("[data-go]")?.dataset.go;
  if (place) goTo(place.split(":").map(Number));
});
