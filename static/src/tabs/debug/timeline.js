// The steps of one run that the server has sent so far (app/tabs/debug/window.py).

const MOST_WINDOWS = 32;

class Unsent extends Error {}

export class Timeline {
  constructor({ run, steps }) {
    this.run = run;
    this.last = steps - 1;
    this.windows = [];
  }

  add(window) {
    this.windows = [window, ...this.windows.filter(({ first }) => first !== window.first)].slice(0, MOST_WINDOWS);
  }

  windowOf(step) {
    return this.windows.find(({ first, states }) => step >= first && step < first + states.length);
  }

  at(step) {
    const window = this.windowOf(step);
    return window?.states[step - window.first];
  }

  /** What changed between two steps, as far as the steps between them have been sent. */
  changes(from, to) {
    const [low, high] = [Math.min(from, to), Math.max(from, to)];
    const between = this.windows.flatMap(({ first, states }) => states.filter((_, i) => first + i > low && first + i <= high));
    return new Set(between.flatMap(({ changed }) => changed));
  }

  /** Where a step ends, or null if only the server can tell. The rules are compiler/tools/debug/moves.py's. */
  step(start, { unit, calls, back }) {
    try {
      return this.#step(start, unit, calls, back) ?? (back ? 0 : this.last);
    } catch (error) {
      if (error instanceof Unsent) return null;
      throw error;
    }
  }

  #step(start, unit, calls, back) {
    const way = back ? -1 : 1;
    const { depth } = this.at(start);
    const lined = (deepest) => (state) => state.depth <= deepest && state.stop_line;
    const alike = (one, other) => ["depth", "stop_line", "function"].every((part) => one[part] === other[part]);
    const elsewhere = (here, deepest) => (state) => lined(deepest)(state) && (state.begins || !alike(state, here));
    let deepest = { into: Infinity, over: depth, out: depth - 1 }[calls];
    if (unit === "row") return this.#find(start + way, way, (state) => state.depth <= deepest);
    if (calls === "out") return this.#find(start, way, lined(deepest));
    if (!back) return this.#find(start + 1, 1, elsewhere(this.at(start), deepest));
    const found = this.#find(start - 1, -1, lined(deepest));
    if (found === null) return null;
    if (calls === "over") deepest = this.at(found).depth;
    const before = this.#find(found, -1, elsewhere(this.at(found), deepest));
    if (before !== null && alike(this.at(before), this.at(found))) return before; // the function's first row
    return this.#find((before ?? -1) + 1, 1, lined(deepest));
  }

  #find(start, way, test) {
    for (let step = start; step >= 0 && step <= this.last; step += way) {
      const state = this.at(step);
      if (!state) throw new Unsent();
      if (test(state)) return step;
    }
    return null;
  }
}
