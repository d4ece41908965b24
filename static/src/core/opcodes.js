// Hovering an opcode says what it means.

import { byId, element } from "./dom.js";

const DELAY_MS = 350;
const tip = byId("tip");
let timer;

async function explain(token) {
  const syntax = token.closest("[data-syntax]")?.dataset.syntax ?? "tree";
  if (syntax === "tree" || syntax === "asm") return;
  const response = await fetch(`page/opcodes/${syntax}/${encodeURIComponent(token.textContent)}`).catch(() => null);
  const meaning = response?.ok && (await response.text());
  if (!meaning || !token.matches(":hover")) return;
  tip.innerHTML = meaning;
  tip.prepend(element("code", {}, token.textContent), " ");
  tip.hidden = false;
  const { left, top, bottom } = token.getBoundingClientRect();
  const below = bottom + 6 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(left, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${below ? bottom + 6 : top - 6 - tip.offsetHeight}px`;
}

function hide() {
  clearTimeout(timer);
  tip.hidden = true;
}

document.addEventListener("mouseover", ({ target }) => {
  hide();
  if (target.matches(".o")) timer = setTimeout(explain, DELAY_MS, target);
});
document.addEventListener("keydown", hide);
