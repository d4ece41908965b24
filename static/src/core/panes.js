// Dragging or arrow keys resize the panes. A phone shows one at a time.

import { byId } from "./dom.js";
import { stored } from "./storage.js";

const STEP = 24;
const layout = byId("layout");

function resize(handle, width) {
  const [least, most] = ["aria-valuemin", "aria-valuemax"].map((name) => Number(handle.getAttribute(name)));
  const clamped = Math.round(Math.max(least, Math.min(width, most, innerWidth * 0.6)));
  layout.style.setProperty(`--${handle.dataset.resizes}-width`, `${clamped}px`);
  handle.setAttribute("aria-valuenow", clamped);
  storedWidth(handle).set(clamped);
}

const storedWidth = (handle) => stored("localStorage", `width.${handle.dataset.resizes}`);

for (const handle of layout.querySelectorAll("[data-resizes]")) {
  const pane = byId(`${handle.dataset.resizes}-pane`);
  const width = storedWidth(handle).get();
  if (width && handle.offsetWidth) resize(handle, width);
  handle.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", ({ pointerId, clientX }) => {
    if (handle.hasPointerCapture(pointerId)) resize(handle, clientX - pane.getBoundingClientRect().left);
  });
  handle.addEventListener("keydown", ({ key }) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (direction) resize(handle, pane.offsetWidth + direction * STEP);
  });
  handle.addEventListener("dblclick", () => {
    layout.style.removeProperty(`--${handle.dataset.resizes}-width`);
    storedWidth(handle).remove();
  });
}

/** `name` is "source", "pipeline" or "view". */
export function showPane(name) {
  document.body.dataset.pane = name;
  if (name === "pipeline") document.querySelector("#stages [aria-current]")?.scrollIntoView({ block: "nearest" });
  for (const button of document.querySelectorAll("[data-show-pane]")) {
    button.setAttribute("aria-pressed", button.dataset.showPane === name);
  }
}

document.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-show-pane]")?.dataset.showPane;
  if (name) showPane(name);
  else if (target.closest("#stages [data-stage]")) showPane("view");
});
