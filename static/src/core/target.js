// IR that states the width of its pointers overrules the chosen target, and the controls must say so.

import "./controls.js"; // which sets the controls from the state first
import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { state, subscribe } from "./state.js";

function show() {
  const { target, overruledTarget } = byId("shown").dataset;
  for (const control of byId("header").querySelectorAll('[data-state="target"]')) {
    const choices = control.options ?? [control];
    for (const choice of choices) choice.disabled = choice.value === overruledTarget;
    if ((state.target ?? control.dataset.default) !== overruledTarget) continue;
    if (control.options) control.value = target;
    else control.checked = control.value === target;
  }
}

subscribe(show);
afterSwap(show);
