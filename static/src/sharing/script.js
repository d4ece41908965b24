// The steps that this page works on, kept in the browser until they are saved: the user's own list,
// or their changes to the lecture that the page was opened by. All tabs share both.
// Each step is {link, step, label, caption, at}: it points into a link, which holds its results.

import { toast } from "../core/status.js";
import { shelf, stored, wasReloaded } from "../core/storage.js";
import { link } from "./common.js";

const ownList = stored("localStorage", "lecture");
const changes = shelf("localStorage", "lecture"); // by the link of the lecture
const inTab = stored("sessionStorage", "script"); // for a reload: which lecture, and where in it

const nameOf = (step) => step && `${step.link}/${step.step}`;

/** Format 1 kept some steps in the tab alone. */
function adopt() {
  const place = stored("sessionStorage", "lecture");
  const old = place.get();
  if (!old) return;
  const home = old.opened ? changes.at(old.opened) : ownList;
  const { title, steps } = home.get() ?? { steps: [] };
  const unmatched = [...steps]; // one view may have been marked twice
  for (const step of old.origin ? [] : old.steps) {
    const at = unmatched.map(nameOf).indexOf(nameOf(step));
    if (at >= 0) unmatched.splice(at, 1)[0].caption ||= step.caption;
    else steps.push(step);
  }
  if (!old.origin && steps.length && !home.set({ title: title || old.title, steps })) return;
  inTab.set(old);
  place.remove();
}

function opening() {
  const own = { title: "", steps: [], index: -1 };
  if (!link?.embedded) adopt();
  const kept = wasReloaded && !link?.embedded ? inTab.get() : null;
  if (!link) return kept ?? own;
  if (link.steps.length === 1 && !link.steps[0].caption) return kept ?? own;
  if (kept?.opened === link.id && !kept.origin && kept.steps.length) return kept;
  const steps = link.steps.map((step, index) => ({ ...step, link: link.id, step: index }));
  return { title: link.title, steps, index: link.index, origin: link.id, opened: link.id };
}

/** `opened` is the link that the steps came from, and so is `origin` until they are changed. */
export const lecture = opening();
const home = lecture.opened ? changes.at(lecture.opened) : ownList;
let behind = false; // whether the browser refused the last change, so that its copy is the older

export const remember = () => link?.embedded || inTab.set(lecture);
export const hasChanges = () => Boolean(lecture.opened && home.get());
export const otherChanges = () => changes.entries().filter(([id]) => id !== lecture.opened);

function catchUp() {
  const kept = link?.embedded || behind ? null : home.get();
  if (!kept) return;
  const current = nameOf(lecture.steps[lecture.index]);
  const names = kept.steps.map(nameOf);
  const index = names[lecture.index] === current ? lecture.index : names.indexOf(current);
  Object.assign(lecture, { title: kept.title, steps: kept.steps, index, origin: null });
}

/** Let `action` change `lecture`, as the last tab to change it left it. */
export function change(action) {
  catchUp();
  action();
  lecture.origin = null;
  const refused = !home.set({ title: lecture.title, steps: lecture.steps });
  if (refused && !behind) toast("This browser has no room to keep the steps. Save them as a link.");
  behind = refused;
  if (lecture.opened && !lecture.steps.length) home.remove(); // or its link would open on no steps
  remember();
}

/** Marks expire; from now on the steps that were saved rest on the lecture `id`, which does not. */
export function markSaved(id, title, saved) {
  const words = (steps) => JSON.stringify(steps.map((step) => [nameOf(step), step.caption]));
  catchUp();
  const whole = lecture.title === title && words(lecture.steps) === words(saved);
  change(() => {
    for (const [at, step] of lecture.steps.entries()) {
      const index = whole ? at : saved.map(nameOf).indexOf(nameOf(step));
      if (index >= 0) Object.assign(step, { link: id, step: index });
    }
  });
  if (whole && lecture.opened) home.remove();
}

export function discardChanges() {
  home.remove();
  inTab.remove();
  location.assign(`l/${lecture.opened}`);
}

export function onOutsideChange(listener) {
  home.watch(() => (catchUp(), listener()));
}

catchUp();
remember();
