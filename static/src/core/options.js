// Hides the options that could change nothing in the compilation on show. One that is set stays.
// Also resets those that are listed under the tabs.

import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { state, subscribe, update } from "./state.js";

function show() {
  const keys = (byId("shown").dataset.withoutEffect ?? "").split(" ");
  for (const field of byId("header").querySelectorAll("[data-state]")) {
    const key = field.dataset.state;
    field.closest(".option, .segmented").hidden = keys.includes(key) && !(key in state);
  }
}

subscribe(show);
afterSwap(show);

// Which are listed depends on the layout: a wide page leaves out those that its header shows.
byId("notices").addEventListener("click", ({ target }) => {
  if (target.id !== "reset-options") return;
  const listed = [...target.parentElement.querySelectorAll(".badge:enabled")].filter((chip) => chip.offsetParent);
  update(Object.assign({}, ...listed.map((chip) => JSON.parse(chip.dataset.set))));
});
