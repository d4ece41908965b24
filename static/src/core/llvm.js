// LLVM's pipeline on the page: its passes' switches, its levels, the menu of processors, and its remarks on the source.

import "./controls.js"; // which sets the controls from the state first
import { boot } from "./boot.js";
import { byId } from "./dom.js";
import { shadeSource } from "./editor.js";
import { afterSwap } from "./mount.js";
import { constrain, state, subscribe, update } from "./state.js";

const OWN_KEYS = ["llvm_pipeline", "llvm_disable", "triple", "cpu", "features"];
const list = byId("llvm-pass-list");
const menu = byId("processor");

const disabled = () => (state.llvm_disable ?? "").split(/[\s,]+/).filter(Boolean);
const patchOf = (option) => JSON.parse(option.dataset.patch ?? "null");
const isOurLevel = (level) => !level || level in boot.levels;

// Such a choice asks for LLVM's pipeline, and a level that we lack goes when ours is chosen.
constrain((next, patch) => {
  if ("lane" in patch) return next.lane === "llvm" || isOurLevel(next.opt) ? next : { ...next, opt: null };
  return OWN_KEYS.some((key) => patch[key]) || !isOurLevel(patch.opt) ? { ...next, lane: "llvm" } : next;
});

function show() {
  // IR that only LLVM can read takes LLVM's pipeline whatever was chosen, and the controls must say so.
  const forced = "pipelineForced" in byId("shown").dataset;
  for (const control of document.querySelectorAll('[data-state="lane"]')) {
    control.disabled = forced;
    if (forced && control.type === "radio") control.checked = control.value === "llvm";
    else if (forced) control.value = "llvm";
  }
  document.body.toggleAttribute("data-llvm", forced || state.lane === "llvm");
  const off = disabled();
  for (const box of list.querySelectorAll("input")) box.checked = !off.includes(box.value);
  const holds = (patch) => patch && Object.entries(patch).every(([key, value]) => (state[key] ?? "") === value);
  ([...menu.options].find((option) => holds(patchOf(option))) ?? menu.lastElementChild).selected = true;
  // Another system's triple is none of the targets, and a click on one goes back to it.
  if (state.lane !== "llvm" || !state.triple) return;
  for (const radio of document.querySelectorAll('[name="target"]')) radio.checked = false;
}

subscribe(show);
afterSwap(show);

let marked = "[]";
afterSwap(() => {
  const text = byId("shown").dataset.remarks ?? "[]";
  if (text === marked && text === "[]") return;
  marked = text;
  const lines = new Map();
  for (const [line, kind, message] of JSON.parse(text)) {
    const { title, "data-remark": was } = lines.get(line) ?? {};
    lines.set(line, { "data-remark": was === "declined" ? was : kind, title: title ? `${title}\n${message}` : message });
  }
  shadeSource([...lines], "remarks");
});

list.addEventListener("change", ({ target }) => {
  const others = disabled().filter((name) => name !== target.value);
  update({ llvm_disable: [...others, ...(target.checked ? [] : [target.value])].join(",") });
});

menu.addEventListener("change", () => update(patchOf(menu.selectedOptions[0])));

byId("llvm-pipeline").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  update({ llvm_pipeline: event.target.value });
});
