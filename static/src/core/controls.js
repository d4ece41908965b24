// Controls change the state by their attributes, with no script of their own:
//   data-set='{"tab": "run"}'   on anything clickable
//   data-state="regalloc"       on an input or select; data-default is what an absent key means
//   <form data-state-form>      sets the key of each named field on submit

import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { state, subscribe, update } from "./state.js";

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-set]");
  if (!control) return;
  event.preventDefault();
  control.closest("[popover]")?.hidePopover();
  update(JSON.parse(control.dataset.set), { replace: "replace" in control.dataset });
});

document.addEventListener("keydown", (event) => {
  const needsKeys = event.target.matches("[data-set]:not(button, a[href])");
  if (!needsKeys || (event.key !== "Enter" && event.key !== " ")) return;
  event.preventDefault();
  event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
});

document.addEventListener("change", ({ target }) => {
  const key = target.dataset.state;
  if (!key || !target.reportValidity()) return;
  const value = target.type === "checkbox" ? (target.checked ? "1" : "") : target.value;
  const also = JSON.parse(target.selectedOptions?.[0]?.dataset.also ?? target.dataset.also ?? "{}");
  update({ ...also, [key]: value === target.dataset.default ? null : value });
});

document.addEventListener("submit", (event) => {
  if (!("stateForm" in event.target.dataset)) return;
  event.preventDefault();
  update(Object.fromEntries(new FormData(event.target, event.submitter)));
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-open]");
  if (opener) byId(opener.dataset.open).showModal();
  if (target.matches("dialog")) target.close(); // its backdrop
  target.closest("[data-close]")?.closest("dialog").close();
});

// A popover opens under its button.
document.addEventListener(
  "beforetoggle",
  ({ target }) => {
    const button = document.querySelector(`[popovertarget="${target.id}"]`)?.getBoundingClientRect();
    if (button) target.style.cssText = `--left: ${button.left}px; --top: ${button.bottom + 4}px`;
  },
  { capture: true },
);

function showState() {
  for (const control of document.querySelectorAll("[data-state][data-default]")) {
    const value = state[control.dataset.state] ?? control.dataset.default;
    if (control.type === "checkbox") control.checked = value === "1";
    else if (control.type === "radio") control.checked = value === control.value;
    else if (control !== document.activeElement || control.matches("select")) control.value = value;
  }
}

subscribe(showState);
afterSwap(showState);
