// Hovering an opcode, a register or one of the optimiser's facts says what it means.

import { byId, element } from "./dom.js";

const DELAY_MS = 350;
const GLOSSARIES = { o: "opcodes", v: "registers", r: "registers", f: "facts" }; // by a token's class
const tip = byId("tip");
let timer;

async function explain(token, glossary) {
  const syntax = token.closest("[data-syntax]")?.dataset.syntax ?? "tree";
  if (syntax === "tree" || syntax === "asm" || (syntax === "ir" && glossary === "registers")) return;
  const word = glossary === "facts" ? token.textContent.match(/!\w+/)?.[0] : token.textContent;
  const response = await fetch(`page/${glossary}/${syntax}/${encodeURIComponent(word)}`).catch(() => null);
  const meaning = response?.ok && (await response.text());
  if (!meaning || !token.matches(":hover")) return;
  tip.innerHTML = meaning;
  tip.prepend(element("code", {}, word), " ");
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
  const token = target.closest(".o, .v, .r, .f");
  const kind = Object.keys(GLOSSARIES).find((name) => token?.classList.contains(name));
  if (kind) timer = setTimeout(explain, DELAY_MS, token, GLOSSARIES[kind]);
});
document.addEventListener("keydown", hide);
