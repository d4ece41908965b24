// IR that only LLVM can read takes LLVM's pipeline whatever was chosen, and the controls must say so.

import "./controls.js"; // which sets them from the state first
import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { subscribe } from "./state.js";

function showPipeline() {
  const forced = "pipelineForced" in byId("shown").dataset;
  for (const control of document.querySelectorAll('[data-state="lane"]')) {
    control.disabled = forced;
    if (forced && control.type === "radio") control.checked = control.value === "llvm";
    else if (forced) control.value = "llvm";
  }
}

subscribe(showPipeline);
afterSwap(showPipeline);
