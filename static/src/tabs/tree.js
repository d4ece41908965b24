// Folds the syntax tree. Its rows are flat: a node's descendants are the deeper rows after it.

import { afterSwap, onMount } from "../core/mount.js";
import { shareToggles } from "../core/place.js";
import { select } from "../core/selection.js";
import { subscribe } from "../core/state.js";

const nodes = () => [...document.querySelectorAll(".tree-node")];
const depth = (node) => Number(node.dataset.depth);
const toggleOf = (node) => node.querySelector(".tree-toggle");
const isFolded = (node) => toggleOf(node)?.ariaExpanded === "false";

function setOpen(node, open) {
  toggleOf(node)?.setAttribute("aria-expanded", open);
}

function hideFolded() {
  let foldedAt = Infinity;
  for (const node of nodes()) {
    node.hidden = depth(node) > foldedAt;
    if (!node.hidden) foldedAt = isFolded(node) ? depth(node) : Infinity;
  }
}

function refold() {
  hideFolded();
  document.querySelector(".syntax-tree").dispatchEvent(new Event("toggle"));
}

function parentOf(node) {
  let above = node.previousElementSibling;
  while (above && depth(above) >= depth(node)) above = above.previousElementSibling;
  return above;
}

/** A line chosen in the source opens the way to its first node. */
function unfoldToSelection() {
  const first = document.querySelector(".tree-node:is(.is-selected, .is-related)");
  if (!first?.hidden) return;
  for (let node = parentOf(first); node; node = parentOf(node)) setOpen(node, true);
  refold();
  first.scrollIntoView({ block: "center" });
}

/** The node that a key leads to from `node`; Left and Right may fold or unfold it instead. */
function stepFrom(node, key) {
  const shown = nodes().filter(({ hidden }) => !hidden);
  const at = shown.indexOf(node);
  if (at < 0) return shown[0];
  if (key === "ArrowUp") return shown[at - 1];
  if (key === "ArrowDown") return shown[at + 1];
  const opening = key === "ArrowRight";
  if (!toggleOf(node) || isFolded(node) !== opening) return opening ? shown[at + 1] : parentOf(node);
  setOpen(node, opening);
  refold();
  return node;
}

onMount(".syntax-tree", (tree) => {
  // A node and its only child may share a span, so the selection alone cannot say where we are.
  let current = null;

  tree.addEventListener("click", (event) => {
    current = event.target.closest(".tree-node");
    if (!event.target.closest(".tree-toggle")) return;
    event.stopPropagation();
    setOpen(current, isFolded(current));
    refold();
  });

  tree.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const chosen = current?.matches(".is-selected") ? current : tree.querySelector(".is-selected, .is-related");
    current = stepFrom(chosen, event.key) ?? chosen;
    select(current);
    current.scrollIntoView({ block: "nearest" });
  });
});

onMount("[data-tree-all]", (button) =>
  button.addEventListener("click", () => {
    // Collapsing stops at the statements of the body, which are the function's outline.
    for (const node of nodes()) setOpen(node, button.dataset.treeAll === "true" || depth(node) < 2);
    refold();
  }),
);

// One digit for each node that has children, up to the last that is folded.
shareToggles("tree", {
  read() {
    const digits = nodes().filter(toggleOf).map((node) => Number(isFolded(node)));
    return digits.slice(0, digits.lastIndexOf(1) + 1).join("");
  },
  write(digits) {
    nodes().filter(toggleOf).forEach((node, index) => setOpen(node, digits[index] !== "1"));
    hideFolded();
  },
});

afterSwap(hideFolded);
subscribe((changed) => changed.has("sel") && queueMicrotask(unfoldToSelection));
