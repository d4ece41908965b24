// The Debug tab in an exported file, which holds only the steps around the one that was on show.

import { buttonFor, runOf, showNotice, showStep, showUnit, stepOf } from "./display.js";
import { Timeline } from "./timeline.js";

const BEYOND = "This file holds only the steps near the one that was exported.";

let root, timeline, at, unit;

function go(step, since) {
  if (step === null || !timeline.at(step)) return showNotice(root, BEYOND), (root.querySelector("#debug-slider").value = at);
  showNotice(root, "");
  show(step, since);
}

function show(step, since) {
  showStep(root, timeline, (at = step), since);
  showUnit(root, unit);
  document.querySelector("#source .line-running")?.classList.remove("line-running");
  const line = document.getElementById("source").children[timeline.at(step).line - 1];
  line?.classList.add("line-running");
  line?.scrollIntoView({ block: "nearest" });
}

function press({ dataset }) {
  const back = dataset.way === "back";
  if (dataset.unit) showUnit(root, (unit = dataset.unit));
  else if (dataset.go === "end") go(back ? 0 : timeline.last);
  else go(timeline.step(at, { unit, calls: dataset.go, back }), at);
}

document.addEventListener("snapshot", ({ detail: state }) => {
  root = document.getElementById("debugger");
  const run = runOf(root);
  timeline = new Timeline(run);
  run.windows.forEach((window) => timeline.add(window));
  unit ??= state.unit === "row" ? "row" : "line";
  show(at ?? stepOf(state, run), at === undefined && state.since ? Number(state.since) : undefined);
  for (const button of root.querySelectorAll("[data-way]:not([data-go=continue]), [data-unit]")) {
    button.disabled = false;
    button.addEventListener("click", () => press(button));
  }
  const slider = Object.assign(root.querySelector("#debug-slider"), { disabled: false });
  slider.addEventListener("input", () => go(slider.valueAsNumber));
});

document.addEventListener("keydown", (event) => root?.isConnected && buttonFor(root, event)?.click());
