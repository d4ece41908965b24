// After a run, execution counts (or the misses that `state.shade` names) shade the source and every row of the open tab.

import { boot } from "./boot.js";
import { byId } from "./dom.js";
import { shadeSource } from "./editor.js";
import { afterSwap } from "./mount.js";
import { ask, latest } from "./net.js";
import { state, subscribe } from "./state.js";

const LEVELS = 5;
const KEYS = ["c", "ran", "stdin", "stage", "function", "tab", "a", "compare", "shade", ...boot.runKeys];
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const view = byId("view");

let rows = {}; // by id space ("" is the compilation's own), then by id

/** On a square-root scale, so that the second-hottest loop still shows. */
function attributes(count, highest) {
  const level = Math.max(1, Math.ceil(LEVELS * Math.sqrt(count / highest)));
  return { "data-heat": String(level), "data-count": compact.format(count) };
}

const highestOf = (counts) => Object.values(counts).reduce((a, b) => Math.max(a, b), 1);

function shadeRows() {
  for (const row of view.querySelectorAll(".row[data-heat]")) {
    row.removeAttribute("data-heat");
    row.removeAttribute("data-count");
  }
  for (const [space, counts] of Object.entries(rows)) {
    const highest = highestOf(counts);
    for (const row of view.querySelectorAll(".row[data-id]:not(.before)")) {
      const count = (row.closest("[data-space]")?.dataset.space ?? "") === space && counts[row.dataset.id];
      if (!count) continue;
      for (const [name, value] of Object.entries(attributes(count, highest))) row.setAttribute(name, value);
    }
  }
}

export function showHeat({ lines = {}, rows: counts = {}, shades = {}, shade = "" }) {
  const highest = highestOf(lines);
  shadeSource(Object.entries(lines).map(([line, count]) => [Number(line), attributes(count, highest)]));
  const [choice, names] = [byId("shade"), Object.entries(shades)];
  choice.hidden = !names.length;
  choice.replaceChildren(...names.map(([value, name]) => new Option(name, value, false, value === shade)));
  byId("heat-legend").hidden = choice.hidden && !Object.keys(lines).length;
  rows = counts;
  shadeRows();
}

const load = latest(async (signal) => {
  rows = {};
  const response = state.c && state.ran && (await ask("parts/heat", {}, { signal }));
  showHeat(response?.ok && response.headers.get("Content-Type").includes("json") ? await response.json() : {});
});

// Deferred, since the change may come from inside an update of the editor.
subscribe((changed, cause) => {
  if (cause === "typing" || !KEYS.some((key) => changed.has(key))) return;
  queueMicrotask(cause === "live" ? () => (load.cancel(), showHeat({})) : load);
});
afterSwap(shadeRows);
