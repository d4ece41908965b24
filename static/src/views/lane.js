// IR that only LLVM can read takes LLVM's lane whatever was chosen, and the controls must say so.

import "../core/controls.js"; // which sets them from the state first
import { byId } from "../core/dom.js";
import { afterSwap } from "../core/mount.js";
import { subscribe } from "../core/state.js";

function showLane() {
  const forced = "laneForced" in byId("shown").dataset;
  for (const control of document.querySelectorAll('[data-state="lane"]')) {
    control.disabled = forced;
    if (forced && control.type === "radio") control.checked = control.value === "llvm";
    else if (forced) control.value = "llvm";
  }
}

subscribe(showLane);
afterSwap(showLane);
