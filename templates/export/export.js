// Puts one of the file's views on show. The choice is kept after the # of the address.

const byId = (id) => document.getElementById(id);
const table = JSON.parse(byId("table").textContent); // by function, then by stage
const stages = [...document.querySelectorAll("[data-stage]")];
const tabs = [...document.querySelectorAll("[data-tab]")];
const [picker, view] = [byId("function"), byId("view")];

const wanted = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
if ([...picker.options].some(({ value }) => value === wanted.function)) picker.value = wanted.function;
let tab = tabs.some(({ dataset }) => dataset.tab === wanted.tab) ? wanted.tab : "diff";
let at = [
  stages.findIndex(({ dataset }) => dataset.stage === wanted.stage),
  stages.findIndex(({ dataset }, i) => dataset.phase === "optimize" && table[picker.selectedIndex]?.[i].size),
  0,
].find((index) => index >= 0);

function sizeOf([added, removed]) {
  const part = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent });
  return [added ? part("added-text", `+${added} `) : "", removed ? part("removed-text", `−${removed}`) : ""];
}

function show() {
  const entries = table[picker.selectedIndex];
  if (!entries) return;
  stages.forEach((stage, index) => {
    const { size } = entries[index];
    stage.classList.toggle("changed", Boolean(size));
    stage.ariaCurrent = index === at ? "step" : null;
    stage.lastElementChild.replaceChildren(...sizeOf(size ?? []));
  });
  for (const button of tabs) button.ariaSelected = button.dataset.tab === tab;
  const { stage } = stages[at].dataset;
  byId("stage").textContent = stage;
  const parts = (tab === "diff" ? ["account", tab] : [tab]).map((name) => byId("views").children[entries[at][name]]);
  view.replaceChildren(...parts.filter(Boolean).map(({ content }) => content.cloneNode(true)));
  view.scrollTop = 0;
  view.querySelector(".pair:not(.same)")?.scrollIntoView({ block: "nearest" });
  stages[at].scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `#${new URLSearchParams({ function: picker.value, stage, tab })}`);
}

function step(direction) {
  at = Math.max(0, Math.min(at + direction, stages.length - 1));
  show();
}

function showPane(name) {
  document.body.dataset.pane = name;
  for (const button of byId("pane-switch").children) button.ariaPressed = button.dataset.showPane === name;
}

picker.addEventListener("change", show);

document.addEventListener("click", ({ target }) => {
  target.closest(".canvas")?.classList.toggle("full");
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.showPane) return showPane(button.dataset.showPane);
  if (button.dataset.stage) at = stages.indexOf(button);
  tab = button.dataset.tab ?? tab;
  showPane("view");
  step(Number(button.dataset.step ?? 0));
});

document.addEventListener("keydown", (event) => {
  const direction = { j: 1, k: -1 }[event.key];
  if (!direction || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  step(direction);
});

view.addEventListener("mouseover", ({ target }) => {
  byId("source").querySelector(".is-selected")?.classList.remove("is-selected");
  const line = byId("source").children[parseInt(target.closest("[data-span]")?.dataset.span) - 1];
  line?.classList.add("is-selected");
  line?.scrollIntoView({ block: "nearest" });
});

show();
