// Three hints for a first visit. Each goes once it has been followed, and none comes back.

import { recentDrafts } from "./draft.js";
import { editorEvents } from "./editor.js";
import { subscribe } from "./state.js";
import { stored } from "./storage.js";

const hinted = stored("localStorage", "hinted");
const hints = document.querySelectorAll("[data-hint]");
const dismiss = (name) => (document.querySelector(`[data-hint="${name}"]`).hidden = true);

// Whoever follows a link, or joins a room, came for something else.
if (location.href === document.baseURI && !hinted.get() && !recentDrafts().length) {
  hinted.set(true);
  for (const hint of hints) {
    hint.hidden = false;
    hint.querySelector("button").addEventListener("click", () => hints.forEach(({ dataset }) => dismiss(dataset.hint)));
  }
  editorEvents.addEventListener("edit", () => dismiss("edit"));
  subscribe((changed, cause) => {
    if (cause !== "user") return;
    if (changed.has("stage")) dismiss("stage");
    if (changed.has("sel") || changed.has("tab")) dismiss("select");
  });
}
