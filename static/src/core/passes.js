// The editor of the optimisation passes. In `state.passes`, a leading "-" switches a pass off.

import { boot } from "./boot.js";
import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { state, subscribe, update } from "./state.js";

const editor = byId("pass-editor");
const list = byId("pass-list");
const typed = byId("pass-text");
const toggle = byId("edit-passes");

const split = (text) => text.split(/[\s,]+/).filter((name) => name && name !== "-");
const level = () => boot.levels[state.opt ?? "2"] ?? [];
const current = () => (state.passes ? split(state.passes) : [...level()]);

function apply(passes) {
  const text = passes.join(",");
  update({ passes: text === level().join(",") ? null : text || "-" });
}

function draw() {
  const passes = current();
  const template = byId("pass-row").content.firstElementChild;
  list.replaceChildren(
    ...passes.map((pass, index) => {
      const row = template.cloneNode(true);
      const name = pass.replace(/^-/, "");
      row.dataset.index = index;
      row.querySelector("input").checked = name === pass;
      row.querySelector("span").textContent = name;
      for (const button of row.querySelectorAll("button")) button.ariaLabel = `${button.title}: ${name}`;
      return row;
    }),
  );
  typed.value = passes.join(", ");
}

/** Each edits `passes` and returns the index that should keep the focus. */
const ACTIONS = {
  switch(passes, at) {
    passes[at] = passes[at].startsWith("-") ? passes[at].slice(1) : `-${passes[at]}`;
    return at;
  },
  up: (passes, at) => move(passes, at, Math.max(0, at - 1)),
  down: (passes, at) => move(passes, at, Math.min(passes.length - 1, at + 1)),
  repeat(passes, at) {
    passes.splice(at, 0, passes[at]);
    return at + 1;
  },
};

function move(passes, from, to) {
  passes.splice(to, 0, ...passes.splice(from, 1));
  return to;
}

const indexOf = (element) => Number(element.closest("[data-index]")?.dataset.index);

list.addEventListener("click", ({ target }) => {
  const action = target.closest("[data-action]")?.dataset.action;
  if (!action) return;
  const passes = current();
  const index = ACTIONS[action](passes, indexOf(target));
  apply(passes);
  list.children[index].querySelector("input").focus(); // shows the row's buttons
  list.children[index].querySelector(`[data-action=${action}]`).focus();
});

let dragged = NaN;
list.addEventListener("dragstart", ({ target }) => (dragged = indexOf(target)));
list.addEventListener("dragend", () => (dragged = NaN));
list.addEventListener("dragover", (event) => Number.isNaN(dragged) || event.preventDefault());
list.addEventListener("drop", (event) => {
  const to = indexOf(event.target);
  if (Number.isNaN(dragged + to)) return;
  event.preventDefault();
  const passes = current();
  move(passes, dragged, to);
  apply(passes);
});

typed.addEventListener("change", () => apply(split(typed.value)));
typed.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  apply(split(typed.value));
});

byId("pass-add").addEventListener("change", ({ target }) => {
  apply([...current(), target.value]);
  target.value = "";
  list.lastElementChild.scrollIntoView({ block: "nearest" });
});

function setOpen(open) {
  editor.hidden = !open;
  byId("stages").hidden = !editor.hidden;
  toggle.setAttribute("aria-expanded", !editor.hidden);
  toggle.textContent = editor.hidden ? "Edit" : "Done";
  draw();
}

// Its key clicks the button even where there are no passes to edit.
const applies = () => !toggle.matches("[hidden], .foreign");
toggle.addEventListener("click", () => setOpen(editor.hidden && applies()));

afterSwap(() => {
  toggle.hidden = "log" in byId("shown").dataset;
  if (!editor.hidden && !applies()) setOpen(false);
});

subscribe((changed) => {
  if (!editor.hidden && (changed.has("passes") || changed.has("opt"))) draw();
});
