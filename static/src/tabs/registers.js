// Keeps the user's place in the Registers tab, which is drawn anew at every click.

import { byId } from "../core/dom.js";
import { onMount } from "../core/mount.js";

const MARGIN = 60;

let spills; // the list, as it was last drawn
let shown = {}; // the chart's first line, and its marked bar

onMount("#allocation-spills", (list) => {
  list.open = Boolean(spills?.open); // a row of a closed list could not take the focus back
  spills = list;
});

/** Bring the bar that the allocator is deciding on, or that the user chose, into view. */
function reveal(chart, bars) {
  const pane = chart.getBoundingClientRect();
  const corner = chart.querySelector(".corner").getBoundingClientRect();
  const boxes = bars.map((bar) => bar.getBoundingClientRect());
  if (!boxes.some(({ top, bottom }) => bottom > corner.bottom && top < pane.bottom)) {
    chart.scrollTop += boxes[0].top - pane.top - pane.height / 2;
  }
  const { left, right } = boxes[0];
  if (right > pane.right) chart.scrollLeft += right - pane.right + MARGIN;
  else if (left < corner.right) chart.scrollLeft += left - corner.right;
}

byId("view").addEventListener("viewshown", () => {
  const chart = byId("intervals");
  if (!chart) return;
  const bars = [...chart.querySelectorAll(".current rect")];
  const now = { first: chart.dataset.first, bar: bars[0]?.parentElement.outerHTML };
  if (now.first !== shown.first) chart.scrollTop = 0;
  if (now.bar && now.bar !== shown.bar) reveal(chart, bars);
  shown = now;
});
