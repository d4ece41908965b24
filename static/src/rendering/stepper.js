// Next and Previous count from the state, since quick presses get ahead of what has been drawn.

import { state, update } from "../core/state.js";

const stepperOf = (event) => event.target.closest?.("[data-stepper]");

function step(button) {
  const { key, at, by, first, last, values, also } = JSON.parse(button.dataset.stepper);
  const wanted = values ? values.indexOf(Number(state[key])) : Number(state[key]);
  const from = wanted >= first && wanted <= last ? wanted : at;
  // Replay goes back to the start, and a second press before the redraw acts as Next.
  const stride = by < -1 && from < last ? 1 : by;
  const to = Math.min(Math.max(from + stride, first), last);
  update({ ...also, [key]: values ? values[to] : to }, { replace: true });
}

document.addEventListener("click", (event) => stepperOf(event) && step(stepperOf(event)));

// A button that is drawn anew between a press and its release gets no click from the browser.
let pressed;

for (const [down, up] of [["pointerdown", "pointerup"], ["keydown", "keyup"]]) {
  const presses = (event) => event.button === 0 || event.key === " ";
  document.addEventListener(down, (event) => (pressed = presses(event) && stepperOf(event)));
  document.addEventListener(up, (event) => {
    const button = stepperOf(event);
    // A tap is another matter: its click goes to whatever is under the finger.
    if (button && pressed?.id === button.id && pressed !== button && event.pointerType !== "touch") step(button);
    pressed = null;
  });
}
