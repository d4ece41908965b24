// The user's own programs. A tab keeps the latest text of each for Back and reload, and the
// browser keeps the last twenty as Recent. A draft is
//   id       its name in this tab's history entries
//   slot     its name in Recent
//   edited   whether the source is the user's, rather than only the input or the wish to keep it
//   source (for a long log, its stand-in: long-texts.js), state, and the time when either text last changed

import { boot } from "./boot.js";
import { isStandIn, shortened, textAtHand } from "./long-texts.js";
import { typedInput } from "./run.js";
import { toast } from "./status.js";
import { newId, shelf, stored, wasReloaded } from "./storage.js";

const MOST = 20;
const SMALLEST_LOSS = 20; // characters: an edit that removes fewer never starts a new draft

const inMemory = new Map();
const inTab = shelf("sessionStorage", "program");
const recent = shelf("localStorage", "program");
const leftOn = stored("sessionStorage", "left-on");
let warned = false;

const newestFirst = (kept) => kept.entries().sort(([, a], [, b]) => b.time - a.time);
const sameText = (a, b) =>
  a.source === b.source && JSON.stringify(typedInput(a.state)) === JSON.stringify(typedInput(b.state));

export const recentDrafts = () => newestFirst(recent).map(([, draft]) => draft);
export const forgetDraft = ({ slot }) => recent.at(slot).remove();
/** A text as drafts and history entries hold it. */
export const held = (text) => shortened(text, () => [...recent.entries(), ...inTab.entries()].map(([, { source }]) => source));
export const findDraft = (id) => inMemory.get(id) ?? inTab.at(id).get();

/**
 * Others make room: those that the user did not write, then the oldest. They come back if they still
 * fit. A text that is too long to be a program gets only the room that is free.
 */
function put(kept, id, draft) {
  if (kept.at(id).get() && kept.at(id).set(draft)) return true;
  const others = newestFirst(kept).filter(([other]) => other !== id);
  others.sort(([, a], [, b]) => !a.edited - !b.edited);
  let left = others.length;
  let fits = false;
  while (!(fits = left < MOST && kept.at(id).set(draft))) {
    if (!left || (left < MOST && draft.source.length > boot.sourceBytes)) break;
    kept.at(others[--left][0]).remove();
  }
  for (const [other, value] of others.slice(left, fits ? MOST - 1 : undefined)) kept.at(other).set(value);
  return Boolean(fits);
}

/** Whether one change took most of a text away, as pasting another program over it does. */
function displaces(old, text) {
  if (isStandIn(old) && isStandIn(text)) [old, text] = [old, text].map((each) => textAtHand(each) ?? each);
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === text[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return old.length - head - tail > Math.max(SMALLEST_LOSS, old.length / 2);
}

/** A draft stays in its slot unless that would cost the text there, which another tab may have written. */
function slotFor(before, draft) {
  const there = before.slot && recent.at(before.slot).get();
  if (there && sameText(there, before) && !displaces(there.source, draft.source)) return before.slot;
  return recentDrafts().find((other) => sameText(other, draft))?.slot ?? newId();
}

/** Returns the draft as it is now kept. */
export function saveDraft(before, source, state) {
  const draft = { ...before, source, state: { ...state } };
  if (!before.time || !sameText(before, draft)) draft.time = Date.now();
  draft.slot = slotFor(before, draft);
  inMemory.set(draft.id, draft);
  // A reload would take an older copy for the latest, while the history entry has newer text.
  if (!put(inTab, draft.id, draft)) inTab.at(draft.id).remove();
  const edited = draft.edited || recent.at(draft.slot).get()?.edited; // opening it by a link keeps it the user's
  if (!source.trim()) forgetDraft(draft);
  else if (!put(recent, draft.slot, { ...draft, edited }) && !warned) {
    warned = true;
    toast("This browser has no room to keep your program. Share makes a link that lasts.");
  }
  return draft;
}

/** Format 1 kept one draft for the browser and one for the tab. */
function adopt(storage) {
  const place = stored(storage, "draft");
  const old = place.get();
  if (!old) return null;
  const draft = saveDraft({ id: newId(), edited: true }, old.source, old.state);
  if (recent.at(draft.slot).get()) place.remove();
  return draft;
}

/** For a reload: Chromium drops the history entry's data if the address changes while one is under way. */
export const noteLeaving = (draft) => (draft ? leftOn.set(draft.id) : leftOn.remove());

/** The draft that a visit opens on when its history entry names none: an address that names a program wins. */
export function openingDraft(isBareAddress) {
  const [ofTab, ofBrowser] = ["sessionStorage", "localStorage"].map(adopt);
  if (wasReloaded) return ofTab ?? (history.state ? null : findDraft(leftOn.get()));
  return isBareAddress ? (ofBrowser ?? recentDrafts().find(({ edited }) => edited)) : null;
}
