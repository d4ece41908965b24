// The Recent menu: the user's last programs, from every tab.

import { byId, element } from "./dom.js";
import { forgetDraft, recentDrafts } from "./draft.js";
import { describe, isStandIn } from "./long-texts.js";
import { showPane } from "./panes.js";
import { currentSlot, keep, setSource } from "./program.js";
import { typedInput } from "./run.js";
import { state } from "./state.js";
import { count } from "./status.js";

const DEFINITION = /^\s*(?:fn\s+|define\b[^@\n]*@)([\w.$]+)/gm;
const LONGEST = 120; // characters of a title or an input

const menu = byId("recent-list");
const when = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** Its functions, or if `main` is all that it has, how it begins. */
function title(source) {
  const names = Array.from(source.matchAll(DEFINITION), (match) => match[1]);
  return (names.some((name) => name !== "main") ? names.join(", ") : source.trim()).slice(0, LONGEST);
}

function item(draft) {
  const { source, slot, time } = draft;
  const { lines, opening } = isStandIn(source) ? describe(source) : { lines: source.trimEnd().split("\n").length, opening: source };
  const row = byId("recent-row").content.firstElementChild.cloneNode(true);
  const [open, remove] = row.querySelectorAll("button");
  const input = typedInput(draft.state).stdin.trim().slice(0, LONGEST);
  const facts = [when.format(time), count(lines, "line"), input && `input ${input}`];
  open.dataset.program = slot;
  open.append(
    element("span", { className: "mono clipped" }, title(opening)),
    element("span", { className: "muted small clipped" }, facts.filter(Boolean).join(" · ")),
  );
  row.ariaCurrent = remove.disabled = slot === currentSlot();
  open.addEventListener("click", () => {
    menu.hidePopover();
    // The server may have forgotten its compilation, which may also be of an earlier text.
    const next = { ...draft.state, c: null, step: null, a: state.a ?? draft.state.a };
    if (slot !== currentSlot()) setSource(source, next, { own: { ...draft, time: Date.now() } });
    showPane("source");
  });
  remove.addEventListener("click", () => {
    if (!confirm("Remove this program from the browser?")) return;
    forgetDraft(draft);
    draw();
    (menu.querySelector("button") ?? byId("recent")).focus();
  });
  return row;
}

function draw() {
  keep(); // another tab may have put its own version in this one's slot
  menu.querySelector("ul").replaceChildren(...recentDrafts().map(item));
}

menu.addEventListener("beforetoggle", ({ newState }) => newState === "open" && draw());
