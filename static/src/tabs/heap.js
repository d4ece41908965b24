// Keeps the chosen safepoint in sight.

import { onMount } from "../core/mount.js";

onMount('.heap-safepoint:has([aria-pressed="true"])', (chosen) => {
  chosen.scrollIntoView({ block: "nearest" });
});
