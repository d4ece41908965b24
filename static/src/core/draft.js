// The user's text outlives a reload (this tab's draft) and a closed browser (the latest draft).

const KEY = `phiscope.draft:${new URL(document.baseURI).pathname}`;

export function saveDraft(source, state) {
  try {
    const draft = JSON.stringify({ source, state });
    sessionStorage.setItem(KEY, draft);
    localStorage.setItem(KEY, draft);
  } catch {
    // Storage is full or forbidden; the editor still has the text.
  }
}

/** A reload of this tab now shows something that is not the user's own work. */
export function leaveDraft() {
  try {
    sessionStorage.removeItem(KEY);
  } catch {
    // As above.
  }
}

/** The draft that this visit should open on, if any: an address that names a program wins. */
export function openingDraft(isBareAddress) {
  try {
    const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    if (reloaded) return JSON.parse(sessionStorage.getItem(KEY));
    return isBareAddress ? JSON.parse(localStorage.getItem(KEY)) : null;
  } catch {
    return null;
  }
}
