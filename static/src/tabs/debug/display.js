// Puts one step on show in templates/tabs/debug.html. An exported file uses this too.

const drawn = new WeakMap();

/** Whether the element's content had to be replaced. */
function fill(element, html) {
  if (drawn.get(element) === html) return false;
  drawn.set(element, html);
  element.innerHTML = html;
  return true;
}

/** Scroll the pane alone: `scrollIntoView` would also move the page of a phone. */
function reveal(element, pane) {
  if (!element) return;
  const [box, room] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  const margin = Math.min(40, room.height / 5);
  if (box.top < room.top + margin || box.bottom > room.bottom - margin) pane.scrollTop += (box.top + box.bottom - room.top - room.bottom) / 2;
  if (box.left < room.left || box.right > room.right) pane.scrollLeft += (box.left + box.right - room.left - room.right) / 2;
}

function markCurrent(pane, selector) {
  pane.querySelector(".current")?.classList.remove("current");
  pane.querySelector(selector)?.classList.add("current");
}

export const runOf = (root) => JSON.parse(root.querySelector("script").textContent);

/** The step that the page's state stands for. The server finds it when it is given for another stage. */
export function stepOf({ at, at_stage: origin }, { stage, steps, opening }) {
  const given = /^\d+$/.test(at) && (origin ?? stage) === stage;
  return given ? Math.min(Number(at), steps - 1) : opening;
}

export function revealCurrent(root) {
  for (const pane of root.querySelectorAll("#debug-rows, #debug-graph")) reveal(pane.querySelector(".current"), pane);
}

/** What changed since the step `since` is marked. */
export function showStep(root, timeline, step, since = step - 1) {
  const part = (name) => root.querySelector(`#debug-${name}`);
  const [window, state] = [timeline.windowOf(step), timeline.at(step)];
  const html = (panel) => state.panels[panel].map((piece) => window.pieces[piece]).join("");
  const { title, rows, graph } = window.code[state.function];

  fill(part("rows"), rows);
  fill(part("graph"), graph);
  markCurrent(part("rows"), `.row[data-id="${state.row}"]`);
  markCurrent(part("graph"), `.block[data-id="${state.block}"]`);
  for (const value of part("rows").querySelectorAll(".ssa-value")) value.remove();
  const values = Object.assign(document.createElement("div"), { innerHTML: html("values") });
  for (const value of [...values.children]) part("rows").querySelector(`.row[data-id="${value.dataset.row}"]`)?.append(value);

  const words = [title, state.line ? `line ${state.line}` : "", window.lines[state.line] ?? ""];
  words.forEach((text, index) => (part("where").children[index].textContent = text));
  for (const panel of root.querySelectorAll("[data-panel]")) fill(panel, html(panel.dataset.panel));
  const changed = timeline.changes(since, step);
  for (const held of root.querySelectorAll("[data-key]")) held.classList.toggle("changed", changed.has(held.dataset.key));

  const printed = part("output").textContent;
  for (const stream of part("output").children) {
    const name = stream.dataset.output;
    stream.textContent = window.output[name].slice(0, state.printed[name]);
  }
  if (part("output").textContent !== printed) part("output").scrollTop = part("output").scrollHeight;

  part("slider").value = step;
  part("step").textContent = step.toLocaleString("en");
  part("ending").hidden = step !== timeline.last;
  for (const button of root.querySelectorAll("[data-way]")) {
    button.ariaDisabled = step === (button.dataset.way === "back" ? 0 : timeline.last);
  }
  revealCurrent(root);
}

export function showUnit(root, unit) {
  for (const button of root.querySelectorAll("[data-unit]")) button.ariaPressed = button.dataset.unit === unit;
}

/** Plain text, with what stands between backticks set as code. */
export function showNotice(root, text) {
  const notice = root.querySelector("#debug-notice");
  const sentence = text.charAt(0).toUpperCase() + text.slice(1).replace(/([^.])$/, "$1.");
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  notice.replaceChildren(...sentence.split("`").map((piece, index) => (index % 2 ? code(piece) : piece)));
  notice.hidden = !text;
}

const KEYS = { s: "into", n: "over", o: "out", c: "continue" };

/** The button that a key presses. */
export function buttonFor(root, { key, ctrlKey, metaKey, altKey }) {
  const move = KEYS[key.toLowerCase()];
  const others = { g: "#debug-end-back", G: "#debug-end-on", b: "#debug-break", t: "#debug-here", u: "[data-unit][aria-pressed=false]" };
  const selector = move ? `#debug-${move}-${key in KEYS ? "on" : "back"}` : others[key];
  return selector && !(ctrlKey || metaKey || altKey) ? root.querySelector(selector) : null;
}
