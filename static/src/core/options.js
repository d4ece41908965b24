// Hides the options that could change nothing in the compilation on show. One that is set stays.

import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { state, subscribe } from "./state.js";

function show() {
  const keys = (byId("shown").dataset.withoutEffect ?? "").split(" ");
  for (const field of byId("header").querySelectorAll("[data-state]")) {
    const key = field.dataset.state;
    field.closest(".option, .segmented").hidden = keys.includes(key) && !(key in state);
  }
}

subscribe(show);
afterSwap(show);
