// "Find the pass that broke it": asks for the search, says what it found, and opens that diff.

import { byId, element } from "./dom.js";
import { swap } from "./mount.js";
import { ask, latest, reason } from "./net.js";
import { subscribe, update } from "./state.js";
import { NO_ANSWER } from "./status.js";

const finding = byId("finding");

function say(text) {
  finding.replaceChildren(element("p", { className: "notice" }, text));
}

const search = latest(
  async (signal) => {
    say("Checking the program in the interpreter, then each stage…");
    const response = await ask("parts/bisect", {}, { signal });
    if (!response.ok) return say(await reason(response));
    await swap(finding, await response.text());
    const place = finding.querySelector("[data-set]");
    if (place) update(JSON.parse(place.dataset.set));
  },
  () => say(NO_ANSWER),
);

function dismiss() {
  search.cancel();
  finding.replaceChildren();
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-bisect]")) search();
  if (target.closest("#finding [data-dismiss]")) dismiss();
});

subscribe((changed) => {
  // Above another tab, such as Compare, an all-clear would seem to be about what that tab shows.
  const leavesAllClear = changed.has("tab") && finding.querySelector(".good");
  if (leavesAllClear || changed.has("c") || changed.has("stdin")) dismiss();
});
