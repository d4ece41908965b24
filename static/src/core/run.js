// Run, by its button or its key. The fields keep their text in the state as it is typed.

import { showPane } from "./panes.js";
import { update } from "./state.js";

/** Each press has a name of its own, so it shares no time-out or native timing with another. */
export function run() {
  showPane("view");
  update({ tab: "run", ran: Math.random().toString(36).slice(2, 8) });
}

document.addEventListener("submit", (event) => {
  if (event.target.id !== "run-form") return;
  event.preventDefault();
  run();
});
