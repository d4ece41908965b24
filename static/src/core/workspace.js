// Keeps the frame (pipeline, picker, tabs) and the open tab in step with the state.

import { boot } from "./boot.js";
import { byId, element } from "./dom.js";
import { scrollSource, showLanguage } from "./editor.js";
import { showHeat } from "./heat.js";
import { showHistory } from "./inspector.js";
import { swap } from "./mount.js";
import { ask, latest, reason } from "./net.js";
import { isPlaceHeld } from "./place.js";
import { programEvents } from "./program.js";
import { state, subscribe, update } from "./state.js";
import { NO_ANSWER, trouble } from "./status.js";
import { showVerdicts, verdictEvents } from "./verdicts.js";

const GONE = [404, 410]; // a compilation that expired, or that another version made
const FRAME_KEYS = ["c", "stage", "against", "function", "tab", "a", "compare", "prove", ...boot.runKeys];
const PROGRESS_PAUSE_MS = 150;

const view = byId("view");
let shownPlace;
let recompiled;
let revealedStage;
let followFunction = false; // whether the editor should scroll to the function that the frame names

/** The stage, function and tab on show, which the server chooses if the state names none. */
export const shown = () => byId("shown").dataset;

/** The function that the user chose. Once it is inlined away, another is on show. */
export const chosenFunction = () => ("following" in shown() ? state.function : shown().function);

/** The stage that the user chose. If only Compare's A has it, its counterpart in B is on show. */
export const chosenStage = () => ("stageOfA" in shown() ? state.stage : shown().stage);

/** Whether the open tab's script shows a change of this key, so that the server need not. */
export const tabHandles = (key) => Boolean(view.querySelector(`[data-own-keys~="${CSS.escape(key)}"]`));

function showTrouble(text) {
  view.replaceChildren(trouble(text));
  view.removeAttribute("aria-busy");
}

async function showFrame(html) {
  await swap(byId("shown"), html, "outerHTML");
  showLanguage(shown().language);
  if (followFunction && shown().line && !isPlaceHeld()) scrollSource(Number(shown().line));
  followFunction = false;
  revealCurrent();
}

async function showView(html) {
  const restore = rememberPlace();
  await swap(view, html);
  restore();
  view.removeAttribute("aria-busy");
  view.dispatchEvent(new Event("viewshown"));
}

/** Show what the server rendered for the state without being asked. */
export async function showRendered({ frame, view: html, history = "", heat = {}, verdicts = {} }) {
  loadFrame.cancel();
  loadView.cancel();
  delete document.body.dataset.framing;
  await Promise.all([showFrame(frame), showView(html), showHistory(history)]);
  showHeat(heat);
  showVerdicts(verdicts);
}

const loadFrame = latest(async (signal) => {
  document.body.dataset.framing = "";
  const response = await ask("frame", {}, { signal });
  if (response.ok) await showFrame(await response.text());
  delete document.body.dataset.framing;
}, () => delete document.body.dataset.framing);

export const loadView = latest(
  async (signal) => {
    view.setAttribute("aria-busy", "true");
    const onWait = (seconds) =>
      view.replaceChildren(element("p", { className: "empty" }, `The server is busy. Trying again in ${seconds} s.`));
    const response = await ask("view", {}, { signal, onWait });
    if (GONE.includes(response.status) && recompiled !== state.c) return recompile();
    recompiled = null;
    if (!response.headers.get("Content-Type")?.includes("html")) return showTrouble(await reason(response));
    await showView(await response.text());
  },
  () => showTrouble(NO_ANSWER),
);

function recompile() {
  recompiled = state.c; // once is enough: replicas of two versions could go on for ever
  update({ c: null }, { replace: true });
}

/** Focus survives any redrawing; scrolling survives unless the tab now shows something else. */
function rememberPlace() {
  const place = [state.tab, state.stage, state.function, state.example].join("\n");
  const scrollers = () => [view, ...view.querySelectorAll("[data-scroll]")];
  const offsets = place === shownPlace ? scrollers().map((e) => [e.scrollLeft, e.scrollTop]) : [[0, 0]];
  const focused = view.contains(document.activeElement) ? document.activeElement : null;
  const caret = focused?.matches("#stdin, #arguments") && [focused.selectionStart, focused.selectionEnd];
  shownPlace = place;
  return () => {
    scrollers().forEach((element, index) => offsets[index] && element.scrollTo(...offsets[index]));
    if (!focused) return;
    const heir = byId(focused.id) ?? view.querySelector(".code[tabindex]") ?? view;
    heir.focus({ preventScroll: true });
    if (caret) heir.setSelectionRange?.(...caret);
  };
}

function revealCurrent() {
  const stage = document.querySelector("#stages [aria-current]");
  // While stages stream in, the user may be scrolling through them.
  if (stage && stage.dataset.stage !== revealedStage) stage.scrollIntoView({ block: "nearest" });
  revealedStage = stage?.offsetParent && stage.dataset.stage;
  document.querySelector("#tabs [aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Move the marks at once, so that keys pressed faster than the server answers still add up. */
function markChoice() {
  const stages = [...document.querySelectorAll("#stages [data-stage]")];
  const chosen = stages.find((stage) => stage.dataset.stage === state.stage);
  if (!chosen) return;
  for (const stage of stages) stage.removeAttribute("aria-current");
  chosen.setAttribute("aria-current", "step");
  revealCurrent();
}

subscribe((changed, cause) => {
  if (!state.c || cause === "live" || cause === "typing") return;
  if (changed.has("stage")) markChoice();
  if (changed.has("function") && !state.sel && !tabHandles("function")) followFunction = true;
  if (FRAME_KEYS.some((key) => changed.has(key))) loadFrame();
  // A changed option redraws nothing until its compilation arrives.
  const ignored = (key) =>
    key === "stages" ||
    tabHandles(key) ||
    (key === "stage" && state.stage === view.querySelector("[data-own-stage]")?.dataset.ownStage && !view.hasAttribute("aria-busy")) ||
    (key === "sel" && !view.querySelector("[data-follows-selection]")) ||
    (cause === "user" && (boot.compileKeys.includes(key) || key === "example"));
  if (![...changed].every(ignored)) loadView();
});

verdictEvents.addEventListener("awaited", loadView);

let lastProgress = 0;

programEvents.addEventListener("progress", () => {
  const busy = performance.now() - lastProgress < PROGRESS_PAUSE_MS || "framing" in document.body.dataset;
  if (busy && lastProgress) return;
  lastProgress = performance.now();
  loadFrame();
});

programEvents.addEventListener("finished", () => {
  if (!lastProgress) return;
  lastProgress = 0;
  loadFrame();
  // It was drawn from the first stages alone. The frame, which names the tab on show, may not be here yet.
  if ((state.tab ?? "diff") === "diff") loadView();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest(".retry")) for (const load of [loadFrame, loadView]) load();
});
