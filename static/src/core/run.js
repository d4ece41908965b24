// Run, and its input. `state.stdin` and `state.arguments` are what every view runs with. While the
// Run tab shows an output for them, what is typed since waits in `state.typed`, as JSON.

import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { showPane } from "./panes.js";
import { constrain, parsed, state, subscribe, update } from "./state.js";
import { newId } from "./storage.js";

const FIELDS = ["stdin", "arguments"];

/** What the fields hold in a state. */
export function typedInput(of = state) {
  const typed = parsed(of.typed);
  return Object.fromEntries(FIELDS.map((name) => [name, String(typed[name] ?? of[name] ?? "")]));
}

/** The state `next` with `input` in the fields. Outside the Run tab, a new input discards the run. */
export function withInput(next, input) {
  if (FIELDS.every((name) => input[name] === String(next[name] ?? ""))) return { ...next, typed: null };
  if (next.ran && next.tab === "run") return { ...next, typed: JSON.stringify(input) };
  return { ...next, ...input, typed: null, ran: null };
}

constrain((next) => withInput(next, typedInput(next)));

/** Each press has an id of its own, so it shares no time-out or native timing with another. */
export function run() {
  showPane("view");
  update({ ...typedInput(), typed: null, tab: "run", ran: newId() });
}

document.addEventListener("submit", (event) => {
  if (event.target.id !== "run-form") return;
  event.preventDefault();
  run();
});

document.addEventListener("input", ({ target }) => {
  if (!FIELDS.includes(target.name)) return;
  const typed = JSON.stringify({ ...typedInput(), [target.name]: target.value });
  update({ typed }, { replace: true, cause: "typing" });
});

function markOutput() {
  byId("earlier-input")?.toggleAttribute("hidden", !state.typed);
}

subscribe((_, cause) => cause === "typing" && markOutput());

// The server fills the fields with what it ran.
afterSwap(() => {
  for (const [name, text] of Object.entries(typedInput())) {
    const field = byId(name);
    if (field && field.value !== text) field.value = text;
  }
  markOutput();
});
