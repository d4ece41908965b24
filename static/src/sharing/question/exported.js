// The exercise in an exported file. The revealed view is unpacked only when it is asked for.

import { byId } from "../../core/dom.js";
import { Sheet } from "./sheet.js";

const { snapshot } = JSON.parse(byId("table").textContent);
let sheet;

function show(html, answer) {
  byId("view").innerHTML = html;
  for (const element of byId("view").querySelectorAll("[data-style]")) element.style.cssText = element.dataset.style;
  const root = document.querySelector(".question");
  if (!root) return;
  sheet = Object.assign(new Sheet(root, () => {}), { role: "solo", answer });
  root.addEventListener("click", ({ target }) => ACTIONS[target.id]?.());
}

async function reveal(answer) {
  const bytes = Uint8Array.from(atob(snapshot.revealed), (character) => character.charCodeAt(0));
  show(await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text(), answer);
  byId("question-again").focus();
}

const ACTIONS = {
  "question-check": () => reveal(sheet.answer),
  "question-show": () => reveal(null),
  "question-again": () => (show(snapshot.html, null), byId("question-check").focus()),
  "question-leave": () => {
    const tab = (name) => document.querySelector(`#tabs [data-tab="${name}"]`);
    (tab(byId("question-leave").dataset.shows) ?? tab("diff")).click();
  },
};

document.addEventListener("snapshot", () => show(snapshot.html, null));
