// Keeps the Steps tab's current token, name and table row in sight, as it is drawn anew at each step.

import { onMount } from "../core/mount.js";

onMount(".walk-scroll", (pane) => {
  const current = pane.querySelector(".current")?.getBoundingClientRect();
  if (!current) return;
  const { top, left, bottom, right, width, height } = pane.getBoundingClientRect();
  if (current.bottom > bottom) pane.scrollTop += current.top - top - height / 2;
  if (current.right > right && current.width < width / 2) pane.scrollLeft += current.left - left - width / 2;
});
