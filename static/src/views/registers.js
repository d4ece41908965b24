// Brings the bar that the allocator is deciding on, or that the user chose, into view.

import { onMount } from "../core/mount.js";

onMount("#intervals", (chart) => {
  const bar = chart.querySelector(".current rect");
  if (!bar) return;
  const pane = chart.getBoundingClientRect();
  const { top, right } = bar.getBoundingClientRect();
  if (top > pane.bottom - 60) chart.scrollTop += top - pane.top - pane.height / 2;
  if (right > pane.right) chart.scrollLeft += right - pane.right + 60;
});
