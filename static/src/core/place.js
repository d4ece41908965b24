// Where the user is within the panes: scrolling, zoom and opened folds. It changes too often for
// the address, so it joins the state, as `place`, only when that is sent to someone else:
//   at        by element, how far it is scrolled on each axis, from 0 to 1; null where it cannot scroll
//   folds     the folds of a listing that were opened
//   toggles   by kind, which of the things that fold in place are open
//   selected  whether the selection is in sight, as it must then be on a smaller screen too

import { byId } from "./dom.js";
import { afterSwap } from "./mount.js";
import { parsed, subscribe } from "./state.js";

const view = byId("view");
const steered = new WeakMap();
const moved = new Set();
const unfolded = new Set();
const toggles = {
  details: {
    read: () => [...view.querySelectorAll("details[open]")].map(nameOf).join(),
    write(open) {
      for (const details of view.querySelectorAll("details")) details.open = open.split(",").includes(nameOf(details));
    },
  },
};
let held = null;

/** Dispatches "move". */
export const placeEvents = new EventTarget();

/** For an element that moves by other means than scrolling, and dispatches "scroll" when it does.
 * `mover.read()` gives a list of numbers, which `mover.write` takes. */
export function steer(element, mover) {
  steered.set(element, mover);
}

/** For things that a tab's script folds, after which it dispatches "toggle" within the view.
 * `folder.read()` gives a string, empty for the tab as it is first drawn, which `folder.write` takes. */
export function shareToggles(kind, folder) {
  toggles[kind] = folder;
}

function scrolling(element) {
  const room = () => [element.scrollWidth - element.clientWidth, element.scrollHeight - element.clientHeight];
  return {
    read() {
      const [across, down] = room();
      const share = (offset, whole) => (whole > 0 ? Number((offset / whole).toFixed(5)) : null);
      return [share(element.scrollLeft, across), share(element.scrollTop, down)];
    },
    write([x, y]) {
      const [across, down] = room();
      if (x !== null) element.scrollLeft = x * across;
      if (y !== null) element.scrollTop = y * down;
    },
  };
}

const handle = (element) => steered.get(element) ?? scrolling(element);
const source = () => document.querySelector("#editor .cm-scroller");

/** The nearest id, then the way down from there. */
function nameOf(element) {
  if (element === source()) return "source";
  return element.id || `${nameOf(element.parentElement)}/${[...element.parentElement.children].indexOf(element)}`;
}

function named(name) {
  const [id, ...way] = name.split("/");
  return id === "source" ? source() : way.reduce((parent, index) => parent?.children[index], byId(id));
}

function foldName(fold) {
  const query = new URLSearchParams(fold.getAttribute("hx-get")?.split("?")[1]);
  return ["column", "lines-from", "lines-to", "start"].map((key) => query.get(key)).join();
}

function selectedRows() {
  const drawn = (kind) => [...view.querySelectorAll(kind)].filter((row) => row.offsetParent);
  const own = drawn(".is-selected");
  return own.length ? own : drawn(".is-related");
}

function inSight(row) {
  const { top, bottom } = row.getBoundingClientRect();
  for (let around = row.parentElement; view.contains(around); around = around.parentElement) {
    const frame = around.getBoundingClientRect();
    if (getComputedStyle(around).overflowY !== "visible" && (top < frame.top - 1 || bottom > frame.bottom + 1)) return false;
  }
  return true;
}

/** Scroll to the selection, unless some of it is in sight. */
export function revealSelection(block = "center") {
  const rows = selectedRows();
  if (!rows.some(inSight)) rows[0]?.scrollIntoView({ block });
}

export function readPlace() {
  for (const element of moved) if (!element.isConnected) moved.delete(element);
  const elements = [source(), view, ...view.querySelectorAll("[data-scroll]"), ...moved];
  const at = elements.filter((e) => e.clientHeight).map((e) => [nameOf(e), handle(e).read()]);
  return JSON.stringify({
    at: Object.fromEntries(at.filter(([, where]) => where.some((part) => part !== null)).sort()),
    folds: [...unfolded],
    toggles: Object.fromEntries(Object.entries(toggles).map(([kind, { read }]) => [kind, read() || undefined])),
    selected: !view.clientHeight || selectedRows().some(inSight),
  });
}

/** Go to a place, and stay there while the panes arrive or change their size, until the user moves. */
export function holdPlace(text) {
  held = text ? parsed(text) : null;
  returnSoon();
}

export const isPlaceHeld = () => held !== null;

function returnToPlace() {
  if (!held || view.hasAttribute("aria-busy")) return;
  for (const fold of view.querySelectorAll(".fold")) {
    if (held.folds?.includes?.(foldName(fold)) && !unfolded.has(foldName(fold))) fold.click();
  }
  for (const [kind, { write }] of Object.entries(toggles)) write(String(held.toggles?.[kind] ?? ""));
  for (const [name, where] of Object.entries(held.at ?? {})) {
    const element = named(name);
    if (element?.clientHeight && Array.isArray(where)) handle(element).write(where);
  }
  if (held.selected) revealSelection();
}

const returnSoon = () => held && requestAnimationFrame(returnToPlace);
const announce = () => placeEvents.dispatchEvent(new Event("move"));

afterSwap(returnSoon);
view.addEventListener("viewshown", () => (unfolded.clear(), returnSoon()));

// On a phone, a pane is drawn while it is hidden.
let wasHidden = false;
const sizes = new ResizeObserver(() => {
  if (wasHidden && view.clientHeight) revealSelection();
  wasHidden = !view.clientHeight;
  returnSoon();
});
for (const pane of [view, byId("editor")]) sizes.observe(pane);

document.addEventListener("htmx:config:request", ({ target }) => {
  if (!target.matches?.(".fold")) return;
  unfolded.add(foldName(target));
  announce();
});

const quietly = { capture: true, passive: true };
view.addEventListener("scroll", ({ target }) => (moved.add(target), announce()), quietly);
view.addEventListener("toggle", announce, quietly);
byId("editor").addEventListener("scroll", announce, quietly);

for (const type of ["pointerdown", "wheel", "keydown"]) {
  byId("layout").addEventListener(type, () => (held = null), quietly);
}
subscribe((_, cause) => (cause === "user" || cause === "history") && (held = null));
