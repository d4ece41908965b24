// Puts one of the file's views on show. The choice is kept after the # of the address.

const MOST_UNPACKED = 8;
const DAMAGED = '<p class="empty" role="alert">This view cannot be read: the file is cut short or damaged.</p>';

const byId = (id) => document.getElementById(id);
const { functions, opening, snapshot } = JSON.parse(byId("table").textContent);
const parts = document.querySelectorAll("script.part");
const stages = [...document.querySelectorAll("[data-stage]")];
const tabs = [...document.querySelectorAll("[data-tab]")];
const [picker, view] = [byId("function"), byId("view")];

const wanted = { ...opening, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
if ([...picker.options].some(({ value }) => value === wanted.function)) picker.value = wanted.function;
let tab = tabs.some(({ dataset }) => dataset.tab === wanted.tab) ? wanted.tab : "diff";
let at = [
  stages.findIndex(({ dataset }) => dataset.stage === wanted.stage),
  stages.findIndex(({ dataset }, i) => dataset.phase === "optimize" && functions[picker.selectedIndex]?.stages[i][2]),
  0,
].find((index) => index >= 0);

function sizeOf([added, removed]) {
  const part = (className, textContent) => Object.assign(document.createElement("span"), { className, textContent });
  return [added ? part("added-text", `+${added} `) : "", removed ? part("removed-text", `−${removed}`) : ""];
}

const unpacked = new Map(); // the parts that were used last

async function unpack(part) {
  const bytes = Uint8Array.from(atob(parts[part].textContent), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** The HTML of a tab, from one cell of one part (app/sharing/export/views.py). */
async function htmlOf([part, cell], name) {
  if (!unpacked.has(part)) unpacked.set(part, unpack(part));
  const { views, cells } = await unpacked.get(part);
  if (unpacked.size > MOST_UNPACKED) unpacked.delete(unpacked.keys().next().value);
  return (name === "diff" ? ["account", name] : [name]).map((key) => views[cells[cell][key]] ?? "").join("");
}

/** The tab that was exported with its run. Its controls show their values, but need the server. */
function showSnapshot() {
  view.innerHTML = snapshot.html;
  for (const element of view.querySelectorAll("[data-style]")) element.style.cssText = element.dataset.style;
  for (const control of view.querySelectorAll("[data-state][data-default]")) {
    const value = opening[control.dataset.state] ?? control.dataset.default;
    Object.assign(control, control.type === "checkbox" ? { checked: value === "1" } : { value });
  }
  for (const control of view.querySelectorAll("button, input, select, textarea")) control.disabled = true;
  document.dispatchEvent(new CustomEvent("snapshot", { detail: opening }));
}

function shadeSource(counts) {
  const highest = Object.values(counts).reduce((a, b) => Math.max(a, b), 1);
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  for (const [line, count] of Object.entries(counts)) {
    const heat = Math.ceil(5 * Math.sqrt(count / highest));
    Object.assign(byId("source").children[line - 1]?.dataset ?? {}, { heat, count: compact.format(count) });
  }
}

const onSnapshot = () => Boolean(snapshot) && tab === opening.tab;

let turn = 0;

async function show() {
  const chosen = functions[picker.selectedIndex];
  if (!chosen) return;
  if (onSnapshot()) at = Math.max(0, stages.findIndex(({ dataset }) => dataset.stage === opening.stage));
  stages.forEach((stage, index) => {
    const [, , size, verdict] = chosen.stages[index];
    stage.classList.toggle("changed", Boolean(size));
    stage.ariaCurrent = index === at ? "step" : null;
    stage.lastElementChild.replaceChildren(...sizeOf(size ?? []));
    stage.querySelector(".proof-mark")?.remove();
    const mark = { className: `proof-mark ${verdict}`, role: "img", ariaLabel: verdict, title: verdict };
    if (verdict) stage.prepend(Object.assign(document.createElement("span"), mark));
  });
  for (const button of tabs) button.ariaSelected = button.dataset.tab === tab;
  const { stage } = stages[at].dataset;
  const final = tab === "assembly" || tab === "run";
  const [, move] = chosen.moves.findLast(([from]) => final || from <= at) ?? [];
  byId("stage").textContent = final ? "all passes" : stage;
  Object.assign(byId("following"), { textContent: move ?? "", title: move ?? "", hidden: !move });
  stages[at].scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `#${new URLSearchParams({ function: picker.value, stage, tab })}`);

  const mine = ++turn;
  view.ariaBusy = onSnapshot() ? null : true;
  if (onSnapshot()) return showSnapshot();
  const html = await htmlOf(final ? chosen.assembly : chosen.stages[at], tab).catch(() => DAMAGED);
  if (mine !== turn) return;
  view.innerHTML = html;
  view.ariaBusy = null;
  view.scrollTop = 0;
  view.querySelector(".pair:not(.same)")?.scrollIntoView({ block: "nearest" });
}

function step(direction) {
  const isListed = (stage) => byId("unfold").checked || !stage.matches(".idle");
  let next = at + direction;
  while (stages[next] && !isListed(stages[next])) next += direction;
  goTo(stages[next] ? next : at);
}

function goTo(index) {
  at = index;
  if (tab === "assembly" || onSnapshot()) tab = "diff"; // neither follows the stage
  show();
}

function showPane(name) {
  document.body.dataset.pane = name;
  for (const button of byId("pane-switch").children) button.ariaPressed = button.dataset.showPane === name;
}

const unfold = () => byId("pipeline-pane").toggleAttribute("data-unfolded", byId("unfold").checked);

picker.addEventListener("change", show);
byId("unfold").addEventListener("change", unfold);

document.addEventListener("click", ({ target }) => {
  target.closest(".canvas")?.classList.toggle("full");
  const button = target.closest("button");
  if (!button || view.contains(button)) return;
  if (button.dataset.showPane) return showPane(button.dataset.showPane);
  showPane("view");
  if (button.dataset.step) return step(Number(button.dataset.step));
  if (button.dataset.stage) return goTo(stages.indexOf(button));
  tab = button.dataset.tab;
  show();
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

shadeSource(snapshot?.heat.lines ?? {});
unfold();
show();
