// What the browser keeps for this installation of the page.

/** A value in "localStorage" or "sessionStorage". Where those are full or forbidden, it is just not kept. */
export function stored(storage, name) {
  const key = `phiscope.${name}:${new URL(document.baseURI).pathname}`;
  const attempt = (action) => {
    try {
      return action(window[storage]);
    } catch {
      return null;
    }
  };
  return {
    get: () => attempt((store) => JSON.parse(store.getItem(key))),
    set: (value) => attempt((store) => store.setItem(key, JSON.stringify(value))),
    remove: () => attempt((store) => store.removeItem(key)),
  };
}
