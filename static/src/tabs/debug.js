// The Debug tab. Its position is `state.at`, a step of the run at `state.at_stage`; `state.since`
// is where the last step came from. A step among those already sent asks the server nothing.

import { byId } from "../core/dom.js";
import { classifyLines, editorEvents } from "../core/editor.js";
import { isTyping } from "../core/keys.js";
import { onMount } from "../core/mount.js";
import { ask, reason } from "../core/net.js";
import { steer } from "../core/place.js";
import { constrain, state, subscribe, update } from "../core/state.js";
import { NO_ANSWER } from "../core/status.js";
import { loadView, shown } from "../core/workspace.js";
import { isFollowing, pause } from "../sharing/common.js";
import { breakpoints, showBreakpoints, toggleBreakpoint } from "./debug/breakpoints.js";
import { buttonFor, revealCurrent, runOf, showNotice, showStep, showUnit, stepOf } from "./debug/display.js";
import { Timeline } from "./debug/timeline.js";

const LOOK_AHEAD = 24; // steps: nearer than this to the edge of what was sent, more is fetched
const POLL_MS = 20;
const NO_POSITION = { at: null, at_stage: null, at_call: null, since: null };
const STAYS_PUT = { read: () => [], write() {} };

let root, run, timeline, at;
let moves = Promise.resolve(); // one after another, so that quick presses add up
let waiting = 0;
let fetchingAhead = null;
let wantsMemory = false;

const unit = () => (state.unit === "row" ? "row" : "line");

// Steps count in one run. Another program or input has another.
constrain((next, patch) => {
  if (state.c && next.c && next.c !== state.c) return { ...next, ...NO_POSITION, break_rows: null, memory: null };
  if ((next.stdin ?? "") !== (state.stdin ?? "")) return { ...next, ...NO_POSITION };
  // Each stage has its own addresses.
  const leaves = next.at && !("at" in patch) && "stage" in patch && patch.stage !== shown().stage;
  return leaves ? { ...next, at_stage: next.at_stage ?? shown().stage, since: null, memory: null } : next;
});

function show() {
  const step = stepOf(state, run);
  if (step === null || !timeline.at(step)) return loadView();
  showStep(root, timeline, (at = step), /^\d+$/.test(state.since) ? Number(state.since) : undefined);
  classifyLines("running", [timeline.at(at).line], { reveal: true });
  showSettings();
}

function showSettings() {
  showUnit(root, unit());
  showBreakpoints(root, timeline.at(at).function);
  byId("debug-here").disabled = !selectedPlace();
}

function selectedPlace() {
  const [ids, span] = state.sel?.split("@") ?? [];
  const row = ids && root.querySelector("#debug-rows .row.is-selected[data-id]:not(.label)");
  if (row) return { rows: [[timeline.at(at).function, Number(row.dataset.id)]] };
  return parseInt(span) ? { lines: [parseInt(span)] } : null;
}

function currentPlace() {
  const { line, row, function: name } = timeline.at(at);
  return unit() === "line" && line ? { lines: [line] } : { rows: [[name, row]] };
}

/** Where the server says that a move ends. The window there joins the timeline. */
async function fetchMove(from, move) {
  const into = timeline;
  const response = await ask("parts/debug-move", { stage: run.stage, from, ...(move && { move: JSON.stringify(move) }) }).catch(() => null);
  if (!response?.ok) return { notice: response ? await reason(response) : NO_ANSWER };
  if (!response.headers.get("Content-Type").includes("json")) {
    return { notice: new DOMParser().parseFromString(await response.text(), "text/html").body.textContent.trim() };
  }
  const arrival = await response.json();
  into.add(arrival.window);
  return arrival;
}

function fetchAhead(way) {
  const step = Math.max(0, Math.min(at + way * LOOK_AHEAD, timeline.last));
  if (timeline.at(step) || fetchingAhead || isFollowing()) return;
  fetchingAhead = fetchMove(step).finally(() => (fetchingAhead = null));
}

/** `move` is one of compiler/tools/debug/states.py, or a step's number. */
async function arrive(move) {
  const jumps = typeof move === "number";
  const known = () => (jumps ? timeline.at(move) && move : move.kind === "step" ? timeline.step(at, move) : null) ?? null;
  if (known() === null) await fetchingAhead;
  if (known() !== null) return { step: known(), notice: "" };
  root.dataset.moving = "";
  return jumps ? fetchMove(move) : fetchMove(at, move);
}

async function take(move, replace) {
  while (byId("view").hasAttribute("aria-busy")) await pause(POLL_MS);
  if (!root) return;
  const [asked, from] = [root, at];
  const { step = from, notice } = await arrive(move);
  delete asked.dataset.moving;
  if (root !== asked || at !== from || byId("view").hasAttribute("aria-busy")) return; // the user has gone elsewhere
  if (step !== from) {
    const position = { at: step, at_stage: run.stage, since: move.kind === "step" ? from : null };
    update({ ...position, stage: run.stage, function: timeline.at(step).function }, { replace });
  }
  byId("debug-slider").value = at;
  showNotice(root, notice);
  if (move.kind === "step") fetchAhead(move.back ? -1 : 1);
}

function go(move, { replace = false } = {}) {
  waiting++;
  document.body.dataset.stepping = "";
  moves = moves
    .then(() => take(typeof move === "function" ? move() : move, replace))
    .catch(reportError)
    .finally(() => --waiting || delete document.body.dataset.stepping);
}

function press({ dataset }, options) {
  const back = dataset.way === "back";
  if (dataset.unit) update({ unit: dataset.unit === "row" ? "row" : null }, { replace: true });
  else if (dataset.move) go(JSON.parse(dataset.move));
  else if (dataset.go === "break") toggleBreakpoint(selectedPlace() ?? currentPlace());
  else if (dataset.go === "here") go({ kind: "continue", ...selectedPlace() });
  else if (dataset.go === "end") go(back ? 0 : timeline.last);
  else if (dataset.go === "continue") go({ kind: "continue", back, ...breakpoints() }, options);
  else go({ kind: "step", unit: unit(), calls: dataset.go, back }, options);
}

function onClick(event) {
  const button = event.target.closest("[data-go], [data-move], [data-unit]");
  const row = event.target.closest("#debug-rows .row[data-id]:not(.label)");
  const inMargin = row && event.clientX - row.getBoundingClientRect().left < row.clientHeight;
  if (!button && !inMargin) return;
  event.stopPropagation(); // it selects nothing
  if (button) press(button);
  else toggleBreakpoint({ rows: [[timeline.at(at).function, Number(row.dataset.id)]] });
}

/** Only the newest position of a drag is fetched, and Back undoes the whole drag. */
function followSlider(slider) {
  let wanted = null;
  let dragging = false;
  slider.addEventListener("input", () => {
    if (wanted === null) go(() => [wanted, (wanted = null)][0], { replace: dragging });
    wanted = slider.valueAsNumber;
    dragging = true;
  });
  for (const type of ["pointerup", "keyup", "blur"]) slider.addEventListener(type, () => (dragging = false));
}

onMount("#debugger", (element) => {
  root = element;
  run = runOf(root);
  if (timeline?.run !== run.run) timeline = new Timeline(run);
  run.windows.forEach((window) => timeline.add(window));
  root.addEventListener("click", onClick);
  followSlider(byId("debug-slider"));
  // These follow the step on each screen, not the presenter's scrolling.
  for (const name of ["rows", "graph", "output"]) steer(byId(`debug-${name}`), STAYS_PUT);
  const sizes = new ResizeObserver(() => revealCurrent(element));
  sizes.observe(byId("debug-rows"));
  show();
  return () => {
    sizes.disconnect();
    root = null;
    for (const kind of ["running", "breakpoints"]) classifyLines(kind, []);
  };
});

byId("view").addEventListener("viewshown", () => {
  if (wantsMemory) byId("debug-memory-panel")?.scrollIntoView({ block: "nearest" });
  wantsMemory = false;
});

subscribe((changed, cause) => {
  if (changed.has("memory")) wantsMemory = Boolean(state.memory);
  if (!root || cause === "live" || ["c", "tab", "stdin", "memory"].some((key) => changed.has(key))) return;
  if ((state.stage ?? run.stage) !== run.stage) return;
  const moved = changed.has("at") || changed.has("at_stage");
  if (moved) showNotice(root, "");
  else if (changed.has("function") && cause === "user") go({ kind: "call", function: state.function });
  // Deferred, since the change may come from inside an update of the editor.
  queueMicrotask(() => root && at !== undefined && (moved ? show() : showSettings()));
});

editorEvents.addEventListener("number", ({ detail: line }) => {
  if (!root) return;
  toggleBreakpoint({ lines: [line] });
  document.activeElement.blur(); // the click put it in the editor, where keys do not step
});

document.addEventListener("keydown", (event) => {
  if (!root || event.defaultPrevented || isTyping(event.target) || document.querySelector("dialog[open], :popover-open")) return;
  const button = buttonFor(root, event);
  if (!button || button.disabled) return;
  event.preventDefault();
  // A key that is held down makes one entry for Back, and does not run ahead of the server.
  if (!event.repeat || !waiting) press(button, { replace: event.repeat });
});
