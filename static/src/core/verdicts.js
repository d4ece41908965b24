// Prove: asks for the prover's verdicts until all are in, and marks the pipeline with them.

import { byId, element } from "./dom.js";
import { afterSwap, onMount } from "./mount.js";
import { ask, latest, reason } from "./net.js";
import { state, subscribe } from "./state.js";
import { NO_ANSWER } from "./status.js";

const KEYS = ["c", "prove", "stage", "function"];
const panel = byId("verdicts");

/** "change" when there are new verdicts, and "awaited" when the open tab has been waiting for one. */
export const verdictEvents = new EventTarget();

let latestAnswer = {};
let isAsking = false;

function markStages() {
  for (const stage of document.querySelectorAll("#stages [data-stage]")) {
    stage.querySelector(".proof-mark")?.remove();
    const { verdict, title } = latestAnswer.marks?.[stage.dataset.stage] ?? {};
    if (verdict) stage.prepend(element("span", { className: `proof-mark ${verdict}`, role: "img", ariaLabel: verdict, title }));
  }
}

export function showVerdicts(answer) {
  const { summary = "" } = answer;
  if (summary !== latestAnswer.summary) panel.innerHTML = summary;
  latestAnswer = answer;
  markStages();
}

function redrawIfAwaited() {
  const awaited = byId("awaited-proof");
  if (!awaited || "answered" in awaited.dataset) return;
  awaited.dataset.answered = "";
  verdictEvents.dispatchEvent(new Event("awaited"));
}

function say(text) {
  latestAnswer = { ...latestAnswer, summary: null };
  panel.replaceChildren(element("p", { className: "muted" }, text));
  if (state.tab !== "compare") byId("awaited-proof")?.remove();
}

const load = latest(
  async (signal) => {
    for (isAsking = Boolean(state.c && state.prove); isAsking; ) {
      const response = await ask("parts/verdicts", {}, { signal });
      if (!response.ok) return say(await reason(response));
      if (!response.headers.get("Content-Type").includes("json")) return say("Nothing can be proved of this program.");
      const answer = await response.json();
      isAsking = !answer.finished;
      showVerdicts(answer);
      verdictEvents.dispatchEvent(new Event("change"));
      answerDiff();
    }
  },
  () => say(NO_ANSWER),
);

/** The diff and the verdicts are fetched apart, so either may come first. */
function answerDiff() {
  if (state.tab === "compare") return;
  if (latestAnswer.has_shown) redrawIfAwaited();
  else if (latestAnswer.finished && !isAsking) byId("awaited-proof")?.remove();
}

subscribe((changed, cause) => {
  if (cause === "typing" || !KEYS.some((key) => changed.has(key))) return;
  // Marks of another program would be false of this one.
  if (changed.has("c") || changed.has("prove")) showVerdicts({});
  latestAnswer = { ...latestAnswer, has_shown: false, finished: false };
  queueMicrotask(cause === "live" ? load.cancel : load);
});
afterSwap(markStages);
onMount("#awaited-proof", answerDiff);
onMount("[data-verdicts]", ({ dataset }) => {
  verdictEvents.dispatchEvent(new Event("change"));
  if ("awaited" in dataset) redrawIfAwaited();
});
