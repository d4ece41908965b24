// Hovering an opcode says what it means.

const DELAY_MS = 350;
const tip = document.getElementById("tip");
const tables = new Map();
let timer;

function meanings(kind) {
  if (!tables.has(kind)) {
    const loading = fetch(`page/opcodes/${kind}`).then((response) => response.json());
    tables.set(kind, loading.catch(() => (tables.delete(kind), {})));
  }
  return tables.get(kind);
}

async function explain(token) {
  const kind = token.closest("[data-syntax]")?.dataset.syntax;
  const meaning = kind && (await meanings(kind))[token.textContent];
  if (!meaning || !token.matches(":hover")) return;
  const name = Object.assign(document.createElement("code"), { textContent: token.textContent });
  tip.replaceChildren(name, " ", meaning);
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
