// The state of every control: one flat map of strings, kept in the URL so that Back works.
// A key with a dot (`registers.step`) belongs to one tab and lasts until the stage or function changes.

const LONGEST_URL_VALUE = 2000; // a longer one, such as a big input, stays in the history entry

export const state = {};
const listeners = [];
const rules = [];
const attached = {};

/**
 * Call `listener(changedKeys, cause)` after each change. The cause is "user", "page", "history",
 * "typing" or "live" (a presenter's step, which brings its HTML). The last two fetch nothing.
 */
export function subscribe(listener) {
  listeners.push(listener);
}

/** Let `rule(next, patch)` correct each state that `update` is about to make, and return it. */
export function constrain(rule) {
  rules.push(rule);
}

/** The object that a key holds as JSON, as it may not in a hand-edited address. */
export function parsed(text) {
  try {
    return JSON.parse(text ?? "{}") ?? {};
  } catch {
    return {};
  }
}

/** Change some keys; null or "" removes one. With `replace`, Back skips the change. */
export function update(patch, { replace = false, cause = "user" } = {}) {
  const moves = ["stage", "function"].some((key) => key in patch && patch[key] !== state[key]);
  const kept = Object.entries(state).filter(([key]) => !(moves && key.includes(".")));
  const next = rules.reduce((sofar, rule) => rule(sofar, patch), { ...Object.fromEntries(kept), ...patch });
  reset(next, { replace, cause });
}

/** Replace the whole state. */
export function reset(next, { replace = false, cause = "user" } = {}) {
  const changed = assign(next);
  if (!changed.size) return;
  record(replace);
  for (const listener of listeners) listener(changed, cause);
}

/** Keep data that no URL can hold with the current history entry, and with later ones. */
export function attach(data, { push = false, path } = {}) {
  Object.assign(attached, data);
  record(!push, path);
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

function record(replace, path = location.pathname) {
  const short = Object.entries(state).filter(([, value]) => value.length <= LONGEST_URL_VALUE);
  const url = `${path}?${new URLSearchParams(short)}`;
  try {
    history[replace ? "replaceState" : "pushState"]({ state: { ...state }, attached }, "", url);
  } catch {
    // Safari refuses more than 100 changes in 10 seconds; the next one catches up.
  }
}
