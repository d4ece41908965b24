// The state of every control: one flat map of strings, kept in the URL so that Back works.
// A key with a dot (`registers.step`) belongs to one tab and lasts until the stage or function changes.

const LONGEST_URL_VALUE = 2000; // a longer one, such as a big input, stays in the history entry

export const state = {};
const listeners = [];
const attached = {};

/**
 * Call `listener(changedKeys, cause)` after each change. The cause is "user", "page", "history",
 * "typing" or "live" (a presenter's step, which brings its HTML). The last two fetch nothing.
 */
export function subscribe(listener) {
  listeners.push(listener);
}

/** Change some keys; null or "" removes one. With `replace`, Back skips the change. */
export function update(patch, { replace = false, cause = "user" } = {}) {
  const moves = ["stage", "function"].some((key) => key in patch && patch[key] !== state[key]);
  const kept = Object.entries(state).filter(([key]) => !(moves && key.includes(".")));
  reset({ ...Object.fromEntries(kept), ...patch }, { replace, cause });
}

/** Replace the whole state. */
export function reset(next, { replace = false, cause = "user" } = {}) {
  const changed = assign(next);
  if (!changed.size) return;
  if (cause !== "history") record(replace);
  for (const listener of listeners) listener(changed, cause);
}

/** Keep data that no URL can hold with the current history entry, and with later ones. */
export function attach(data, { push = false } = {}) {
  Object.assign(attached, data);
  record(!push);
}

/** Call `listener(attachedData)` on Back and Forward, before the state changes. */
export function onTravel(listener) {
  addEventListener("popstate", ({ state: entry }) => {
    if (!entry) return;
    Object.assign(attached, entry.attached);
    listener(entry.attached);
    reset(entry.state, { cause: "history" });
  });
}

function assign(next) {
  const changed = new Set();
  for (const key of new Set([...Object.keys(state), ...Object.keys(next)])) {
    const value = String(next[key] ?? "");
    if (value === (state[key] ?? "")) continue;
    changed.add(key);
    if (value) state[key] = value;
    else delete state[key];
  }
  return changed;
}

function record(replace) {
  const short = Object.entries(state).filter(([, value]) => value.length <= LONGEST_URL_VALUE);
  const url = `${location.pathname}?${new URLSearchParams(short)}`;
  try {
    history[replace ? "replaceState" : "pushState"]({ state: { ...state }, attached }, "", url);
  } catch {
    // Safari refuses more than 100 changes in 10 seconds; the next one catches up.
  }
}
