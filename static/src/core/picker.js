// The searchable list of functions. The library's are folded away until asked for or searched.

import { byId } from "./dom.js";
import { swap } from "./mount.js";
import { ask, latest } from "./net.js";

const picker = byId("picker");
const field = picker.querySelector("input");
const list = byId("picker-list");
const unfold = byId("picker-library");
let unfolded = false;

const matches = () => [...list.querySelectorAll("[role=option]:not([hidden])")];
const active = () => list.querySelector("[aria-selected=true]");

function activate(option) {
  active()?.setAttribute("aria-selected", "false");
  option?.setAttribute("aria-selected", "true");
  option?.scrollIntoView({ block: "nearest" });
  if (option) field.setAttribute("aria-activedescendant", option.id);
  else field.removeAttribute("aria-activedescendant");
}

/** The source writes `Tree::insert`, and its symbol is `Tree.insert`. */
const plain = (name) => name.toLowerCase().replace(/:+/g, ".");

function filter() {
  const terms = plain(field.value).split(/\s+/);
  const folds = !unfolded && !field.value;
  for (const option of list.querySelectorAll("[role=option]")) {
    const fits = terms.every((term) => plain(option.dataset.words).includes(term));
    option.hidden = !fits || (folds && "library" in option.dataset);
  }
  const folded = folds ? list.querySelectorAll("[data-library]").length : 0;
  unfold.hidden = !folded;
  unfold.textContent = `Show ${folded} library function${folded === 1 ? "" : "s"}`;
  const found = matches();
  const exact = found.find((option) => plain(option.dataset.words).split(" ")[0] === terms[0]);
  activate(field.value ? (exact ?? found[0]) : (list.querySelector(".current") ?? found[0]));
  byId("picker-none").hidden = found.length > 0;
}

let loading;

const load = latest(async (signal) => {
  const response = await ask("functions", {}, { signal });
  if (!response.ok) return;
  await swap(list, await response.text());
  filter();
});

picker.addEventListener("beforetoggle", ({ newState }) => {
  if (newState !== "open") return;
  field.value = "";
  unfolded = false;
  unfold.hidden = true;
  list.replaceChildren();
  loading = load();
});

unfold.addEventListener("click", () => {
  unfolded = true;
  filter();
  field.focus();
});

field.addEventListener("input", filter);
field.addEventListener("keydown", async (event) => {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!direction && event.key !== "Enter") return;
  event.preventDefault();
  await loading;
  const found = matches();
  if (direction) activate(found.at((found.indexOf(active()) + direction) % found.length));
  else active()?.click();
});
