// The panel under the tab that tells the selected value's history.

import { byId } from "./dom.js";
import { swap } from "./mount.js";
import { ask, latest } from "./net.js";
import { revealSelection } from "./place.js";
import { state, subscribe } from "./state.js";

const panel = byId("inspector");

export async function showHistory(html) {
  panel.hidden = !html.trim();
  if (panel.hidden) return;
  await swap(panel, html);
  revealSelection("nearest");
}

const load = latest(async (signal) => {
  const namesRow = state.c && state.sel && !/^@[^@]*@$/.test(state.sel);
  const response = namesRow && (await ask("parts/history", {}, { signal }));
  await showHistory(response?.ok ? await response.text() : "");
});

subscribe((changed, cause) => {
  if (cause === "live") load.cancel();
  else if (["sel", "c", "stage", "function"].some((key) => changed.has(key))) load();
});
