// What the browser keeps for this installation of the page.

const suffix = `:${new URL(document.baseURI).pathname}`;

function attempt(storage, action) {
  try {
    return action(window[storage]);
  } catch {
    return null;
  }
}

/** A value in "localStorage" or "sessionStorage". Where those are full or forbidden, `set` returns null. */
export function stored(storage, name) {
  const key = `phiscope.${name}${suffix}`;
  return {
    get: () => attempt(storage, (store) => JSON.parse(store.getItem(key))),
    set: (value) => attempt(storage, (store) => (store.setItem(key, JSON.stringify(value)), true)),
    remove: () => attempt(storage, (store) => store.removeItem(key)),
    /** Call `listener` when another tab changes it. */
    watch: (listener) => addEventListener("storage", (event) => event.key === key && listener()),
  };
}

/** Values of one kind. Each has a key of its own, so that two tabs never write over each other's. */
export function shelf(storage, kind) {
  const prefix = `phiscope.${kind}.`;
  const at = (id) => stored(storage, `${kind}.${id}`);
  const ids = () =>
    (attempt(storage, Object.keys) ?? [])
      .filter((key) => key.startsWith(prefix) && key.endsWith(suffix))
      .map((key) => key.slice(prefix.length, -suffix.length));
  return { at, entries: () => ids().map((id) => [id, at(id).get()]).filter(([, value]) => value) };
}

export const newId = () => Math.random().toString(36).slice(2, 10);

export const wasReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
