// On a phone a graph needs the height, so the history under it opens only when asked for.

import { byId } from "./dom.js";
import { onMount } from "./mount.js";

let expanded = false;

onMount("#history-toggle", (button) => button.setAttribute("aria-expanded", expanded));

byId("inspector").addEventListener("click", ({ target }) => {
  target.closest("#history-toggle")?.setAttribute("aria-expanded", (expanded = !expanded));
});
