// The list of stages: those that did nothing are folded away, and a search looks through them all.

import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { matcher } from "./search.js";
import { state, subscribe, update } from "./state.js";

const list = byId("stages");
const field = byId("stage-search");
const fold = byId("stage-fold");

const stages = () => [...list.querySelectorAll("[data-stage]")];
const isSearching = () => Boolean(field.value.trim());
const isUnfolded = () => state.stages === "all" || isSearching();
const isListed = (stage) => !stage.parentElement.hidden && (isUnfolded() || !stage.matches(".idle"));

function show() {
  const fits = matcher(field.value);
  for (const stage of stages()) stage.parentElement.hidden = !fits(`${stage.dataset.stage} ${stage.dataset.words ?? ""}`);
  byId("pipeline-pane").toggleAttribute("data-unfolded", isUnfolded());
  byId("stage-none").textContent = isSearching() && !stages().some(isListed) ? "No stage matches." : "";
  field.hidden = stages().length === 1 && !isSearching();
  const idle = list.querySelectorAll(".idle").length;
  fold.hidden = !idle || isSearching();
  fold.textContent = `${isUnfolded() ? "Hide" : "Show"} ${idle} that did nothing`;
  fold.setAttribute("aria-expanded", isUnfolded());
}

/** Go to the next or the previous stage in the list. */
export function stepStage(direction, { onlyChanged = false } = {}) {
  const all = direction < 0 ? stages().reverse() : stages();
  const later = all.slice(all.findIndex((stage) => stage.hasAttribute("aria-current")) + 1);
  const next = later.find((stage) => isListed(stage) && (!onlyChanged || stage.matches(".changed")));
  if (next) update(JSON.parse(next.dataset.set));
}

subscribe((changed) => changed.has("stages") && show());
afterSwap(show);
field.addEventListener("input", show);
fold.addEventListener("click", () => update({ stages: isUnfolded() ? null : "all" }, { replace: true }));

field.addEventListener("keydown", (event) => {
  if (event.key === "Escape") field.value = "";
  if (event.key === "Enter" && isSearching()) {
    const found = stages().filter(isListed);
    (found.find(({ dataset }) => matcher(field.value)(dataset.stage)) ?? found[0])?.click();
    field.blur(); // so that j and k go through what was found
  }
  show();
});

document.addEventListener("click", ({ target }) => {
  const direction = target.closest("[data-step]")?.dataset.step;
  if (direction) stepStage(Number(direction));
});
