// The panel under the tab that tells the selected value's history.

import { swap } from "./mount.js";
import { ask, latest } from "./net.js";
import { state, subscribe } from "./state.js";

const panel = document.getElementById("inspector");

const load = latest(async (signal) => {
  const namesRow = state.c && state.sel && !/^@[^@]*@$/.test(state.sel);
  const response = namesRow && (await ask("parts/history", {}, { signal }));
  const text = response?.ok ? (await response.text()).trim() : "";
  if (text) await swap(panel, text);
  panel.hidden = !text;
  if (text) document.querySelector("#view .row.is-selected")?.scrollIntoView({ block: "nearest" });
});

subscribe((changed) => ["sel", "c", "stage"].some((key) => changed.has(key)) && load());
