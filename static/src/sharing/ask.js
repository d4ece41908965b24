// The Ask dialog, which makes a question of the view on show.

import { byId } from "../core/dom.js";
import { swap } from "../core/mount.js";
import { ask, reason } from "../core/net.js";
import { showPane } from "../core/panes.js";
import { state, update } from "../core/state.js";
import { shown } from "../core/workspace.js";
import { compiled, report } from "./common.js";
import { newRound, withoutQuestion } from "./question.js";

const form = byId("ask-form");

byId("ask").addEventListener("click", () => {
  byId("ask-offers").replaceChildren();
  byId("ask-submit").disabled = true;
  form.reset();
  report(byId("ask-status"), "Looking at this view…", async () => {
    await compiled();
    const response = await ask("parts/ask", { stage: shown().stage ?? "", tab: state.tab === "question" ? (state["question.from"] ?? "") : shown().tab });
    if (!response.ok) throw new Error(await reason(response));
    await swap(byId("ask-offers"), await response.text());
    byId("ask-submit").disabled = !form.elements.kind;
  });
});

form.addEventListener("change", ({ target }) => {
  if (target.matches("select")) target.parentElement.querySelector("[type=radio]").checked = true;
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const given = new FormData(form);
  const kind = given.get("kind");
  const from = state.tab === "question" ? state["question.from"] : shown().tab;
  const asked = { "question.kind": kind, "question.about": given.get(`about-${kind}`), "question.text": given.get("text").trim(), "question.from": from };
  byId("ask-dialog").close();
  // The selection and a run's counts would give hints.
  update({ ...withoutQuestion(), ...asked, ...newRound(), tab: "question", sel: null, ran: null, prove: null });
  showPane("view");
});
