// Dragging or arrow keys resize the panes. A phone shows one at a time.

const STEP = 24;
const layout = document.getElementById("layout");

function resize(handle, width) {
  const [least, most] = ["aria-valuemin", "aria-valuemax"].map((name) => Number(handle.getAttribute(name)));
  const clamped = Math.round(Math.max(least, Math.min(width, most, innerWidth * 0.6)));
  layout.style.setProperty(`--${handle.dataset.resizes}-width`, `${clamped}px`);
  handle.setAttribute("aria-valuenow", clamped);
  remember(handle, clamped);
}

const storageKey = (handle) => `phiscope.width.${handle.dataset.resizes}`;

function remember(handle, width) {
  try {
    localStorage.setItem(storageKey(handle), width);
  } catch {
    // Without storage the width lasts for this visit.
  }
}

function recall(handle) {
  try {
    return Number(localStorage.getItem(storageKey(handle)));
  } catch {
    return 0;
  }
}

for (const handle of layout.querySelectorAll("[data-resizes]")) {
  const pane = document.getElementById(`${handle.dataset.resizes}-pane`);
  if (recall(handle) && handle.offsetWidth) resize(handle, recall(handle));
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
    remember(handle, 0);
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
