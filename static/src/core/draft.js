// The user's text outlives a reload (this tab's draft) and a closed browser (the latest draft).

import { stored } from "./storage.js";

const inTab = stored("sessionStorage", "draft");
const latest = stored("localStorage", "draft");

export function saveDraft(source, state) {
  inTab.set({ source, state });
  latest.set({ source, state });
}

/** A reload of this tab now shows something that is not the user's own work. */
export const leaveDraft = inTab.remove;

/** The draft that this visit should open on, if any: an address that names a program wins. */
export function openingDraft(isBareAddress) {
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (reloaded) return inTab.get();
  return isBareAddress ? latest.get() : null;
}
