// One selection for every pane. An element takes part through its attributes:
//   data-id="12"          a row's or block's id in the function on show
//   data-from="7 3"       the ids that it was made from
//   data-span="4:9:4:14"  its place in the source
//   data-def="%x"         the values that it defines; a `.v` element inside it names a value
// Under data-space="TARGET" ids are that listing's own, and only data-from relates them to others.
// Under data-by-span the listings come from different IR, and only data-span relates them.
// `state.sel` is "OWNER/IDS@SPAN@VALUE" with the element's own id first (app/rendering/selection.py).
// Ids count per function and compilation, which OWNER names; anywhere else only SPAN holds.

import { byId } from "./dom.js";
import { editorEvents, markSource } from "./editor.js";
import { afterSwap } from "./mount.js";
import { ask, latest } from "./net.js";
import { revealSelection } from "./place.js";
import { constrain, state, subscribe, update } from "./state.js";
import { chosenFunction, loadView, shown, tabHandles } from "./workspace.js";

const SELECTABLE = "[data-id], [data-span]";
const OWNER_DIGITS = 8; // of a compilation's id
const view = byId("view");
const lit = { selected: [], hovered: [] };

function ownId(element) {
  const { id } = element.dataset;
  const space = id && element.closest("[data-space]")?.dataset.space;
  return space ? `${space}:${id}` : (id ?? "");
}

/** The selection that pointing at `target` makes, or "" if it takes no part. */
function describe(target) {
  let element = target.closest(SELECTABLE);
  if (!element || !view.contains(element)) return "";
  const value = target.closest(".v")?.textContent ?? "";
  if (value) {
    const definitions = [...view.querySelectorAll(`[data-def~="${CSS.escape(value)}"]`)];
    // A register has many definitions; an SSA value has one, perhaps on both sides of a diff.
    if (new Set(definitions.map(ownId)).size === 1) element = definitions.at(-1);
  }
  const ids = [ownId(element), ...(element.dataset.from?.split(" ") ?? [])];
  const named = value || (element.dataset.def?.startsWith("%") ? element.dataset.def.split(" ")[0] : "");
  return `${ids.join(",")}@${element.dataset.span ?? ""}@${named}`;
}

function parse(text = "") {
  const [head, span = "", ...value] = text.split("@");
  const ids = head.split("/").at(-1);
  return {
    owner: head.slice(0, head.length - ids.length),
    own: ids.split(",")[0],
    ids: new Set(ids.split(",").filter(Boolean)),
    span: span ? span.split(":").map(Number) : null,
    value: value.join("@"),
  };
}

const ownerName = (name) => `${state.c?.slice(0, OWNER_DIGITS)}/${encodeURIComponent(name ?? "")}/`;

/** A control names a row by its ids alone, and so does a link of format 1. */
function owned(text, name) {
  const { owner, ids } = parse(text ?? "");
  return owner || !ids.size || !state.c ? text : ownerName(name) + text;
}

constrain((next, patch) => {
  if (patch.sel) return { ...next, sel: owned(patch.sel, patch.function ?? shown().function) };
  const leaves = "c" in patch && patch.c !== state.c;
  return leaves ? { ...next, sel: owned(next.sel, chosenFunction()) } : next;
});

function isOfAnother({ owner }) {
  return owner ? owner !== ownerName(shown().function) : "following" in shown();
}

const notAfter = (line, column, otherLine, otherColumn) =>
  line < otherLine || (line === otherLine && column <= otherColumn);

function within(text, span) {
  if (!text || !span) return false;
  const inner = text.split(":").map(Number);
  if (span.length < 4) return inner[0] === span[0];
  return notAfter(span[0], span[1], inner[0], inner[1]) && notAfter(inner[2], inner[3], span[2], span[3]);
}

const spaceOf = (id) => id.slice(0, id.indexOf(":") + 1);

/** Rows are related by id. A syntax node has none, so it is related by its place in the source. */
function relation(element, { own, ids, span }) {
  const id = ownId(element);
  const { from, span: place } = element.dataset;
  if (!id && !from) return span && place === span.join(":") ? "self" : !ids.size && span?.length === 1 && within(place, span);
  if (!ids.size) return within(place, span);
  if (spaceOf(id) !== spaceOf(own) && element.closest("[data-by-span]")) return within(place, span);
  return id && id === own ? "self" : ids.has(id) || from?.split(" ").some((origin) => ids.has(origin));
}

function light(kind, text) {
  for (const [element, name] of lit[kind]) element.classList.remove(name);
  lit[kind] = [];
  if (!text) return;
  const selection = parse(text);
  if (kind === "selected" && isOfAnother(selection)) Object.assign(selection, { ids: new Set(), value: "" });
  for (const element of view.querySelectorAll(SELECTABLE)) {
    const found = relation(element, selection);
    if (found) lit[kind].push([element, kind === "selected" && found !== "self" ? "is-related" : `is-${kind}`]);
  }
  for (const token of selection.value ? view.querySelectorAll(".v") : []) {
    if (token.textContent === selection.value) lit[kind].push([token, `value-${kind}`]);
  }
  for (const [element, name] of lit[kind]) element.classList.add(name);
}

let hovering = "";

function hover(text, { inSource = false } = {}) {
  if (text === hovering) return;
  light("hovered", (hovering = text));
  markSource("hovered", inSource ? null : parse(text).span);
}

/** Select what `element` stands for, as a click on it would. */
export function select(element) {
  update({ sel: describe(element) }, { replace: true });
}

/** The line's code may be folded away, or in another function. */
const locate = latest(async (signal, line) => {
  const response = await ask("locate", { line }, { signal });
  const name = response.ok && (await response.json()).function;
  if (!name) return;
  if (name !== shown().function) update({ function: name, sel: state.sel }, { replace: true });
  else if (view.querySelector(".fold")) loadView();
});

view.addEventListener("mouseover", ({ target }) => hover(describe(target)));
view.addEventListener("mouseleave", () => hover(""));

view.addEventListener("click", ({ target }) => {
  if (target.closest("a, input, select, textarea, summary") || !getSelection().isCollapsed) return;
  const text = describe(target);
  if (owned(text, shown().function) === state.sel) update({ sel: null }, { replace: true });
  else if (text) select(target);
});

view.addEventListener("keydown", (event) => {
  const list = event.target.closest(".code");
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!list || !direction || event.defaultPrevented) return;
  event.preventDefault();
  const rows = [...list.querySelectorAll(SELECTABLE)];
  if (direction < 0) rows.reverse();
  const at = rows.findLastIndex((row) => row.classList.contains("is-selected"));
  const next = rows[at + 1];
  if (!next) return;
  select(next);
  next.scrollIntoView({ block: "nearest" });
});

editorEvents.addEventListener("hover", ({ detail: line }) => hover(line ? `@${line}@` : "", { inSource: true }));

editorEvents.addEventListener("cursor", ({ detail: line }) => {
  const text = `@${line}@`;
  if (text === state.sel || !state.c || "stale" in document.body.dataset) return;
  // The editor is in the middle of an update, and must not be given another.
  queueMicrotask(() => {
    update({ sel: text }, { replace: true });
    revealSelection();
    if (!lit.selected.length && !tabHandles("function")) locate(line);
  });
});

subscribe((changed, cause) => {
  // Choosing another function closes a value's history.
  const moved = cause === "user" && changed.has("function") && !changed.has("sel");
  if (moved && parse(state.sel).ids.size) return update({ sel: null }, { replace: true });
  if (!changed.has("sel")) return;
  const { span } = parse(state.sel);
  light("selected", state.sel);
  queueMicrotask(() => markSource("selected", span, { reveal: span?.length === 4 || cause !== "user" }));
});

afterSwap(() => light("selected", state.sel));
view.addEventListener("viewshown", () => revealSelection());
