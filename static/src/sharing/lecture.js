// Marking, editing, saving and replaying the steps of a lecture, which script.js keeps.

import { byId, element } from "../core/dom.js";
import { afterSwap } from "../core/mount.js";
import { setSource } from "../core/program.js";
import { state, subscribe } from "../core/state.js";
import { toast } from "../core/status.js";
import { chosenFunction, shown } from "../core/workspace.js";
import { compiled, count, isFollowing, link, report, send, showing } from "./common.js";
import { enterStep } from "./link.js";
import { change, discardChanges, hasChanges, lecture, markSaved, onOutsideChange, otherChanges, remember } from "./script.js";

const SPOT = ["c", "stage", "against", "function", "tab"]; // what a caption speaks of

const list = byId("lecture-steps");
const form = byId("lecture-form");
let turning = null; // the turn that is still loading

/** Dispatches "change" when the caption may have. */
export const lectureEvents = new EventTarget();

const spotOf = (view) => Object.fromEntries(SPOT.map((key) => [key, view[key] ?? ""]));
const chosen = (key) => (key === "function" ? chosenFunction() : shown()[key]);
const isAt = (key, value) => (state[key] ?? "") === value || chosen(key) === value;
const isShown = ({ at }) => !at || SPOT.every((key) => isAt(key, at[key]));

/** None once the user has left the script. */
function currentStep() {
  const step = lecture.steps[lecture.index];
  return step && isShown(step) ? step : null;
}

export const caption = () => currentStep()?.caption ?? "";

function showBar() {
  const { steps, index } = lecture;
  const text = caption() || (currentStep()?.label ?? "");
  byId("lecture-bar").hidden = !steps.length;
  byId("lecture-place").textContent = index < 0 ? count(steps.length, "step") : `${index + 1} of ${steps.length}`;
  if (byId("lecture-caption").textContent !== text) byId("lecture-caption").textContent = text; // it is read aloud
  byId("return-to-step").hidden = index < 0 || Boolean(currentStep());
  document.querySelector('[data-turn="-1"]').disabled = index <= 0;
  document.querySelector('[data-turn="1"]').disabled = index >= steps.length - 1;
  lectureEvents.dispatchEvent(new Event("change"));
}

function showChanges() {
  const links = otherChanges().map(([id, { title }]) => element("a", { href: `l/${id}` }, title || "Lecture"));
  byId("unsaved-lectures").lastElementChild.replaceChildren(...links.flatMap((a) => [", ", a]).slice(1));
  byId("unsaved-lectures").hidden = !links.length;
  byId("lecture-changed").hidden = !hasChanges();
}

function showList() {
  const items = lecture.steps.map((step, index) => {
    const item = byId("lecture-step").content.firstElementChild.cloneNode(true);
    item.querySelector("[data-do=show]").textContent = item.querySelector("[data-do=show]").title = step.label;
    item.querySelector("input").value = step.caption;
    item.querySelector("input").ariaLabel = `Caption of step ${index + 1}`;
    item.querySelector("[data-do=earlier]").disabled = index === 0;
    item.querySelector("[data-do=later]").disabled = index === lecture.steps.length - 1;
    return item;
  });
  list.replaceChildren(...items);
  form.hidden = byId("clear-lecture").hidden = !items.length;
}

function showAll() {
  form.elements.title.value = lecture.title;
  showList();
  showChanges();
  showBar();
}

function edit(action) {
  change(action);
  byId("lecture-result").hidden = true;
  byId("lecture-changed").hidden = !hasChanges();
  showBar();
}

function rearrange(action) {
  edit(() => {
    const current = lecture.steps[lecture.index];
    action(lecture.steps);
    lecture.index = lecture.steps.indexOf(current);
  });
  showList();
}

/** The lecture moves on only once the step has loaded. */
async function turnTo(index) {
  const step = lecture.steps[index];
  if (!step) return;
  const mine = (turning = { index });
  try {
    const opened = await (await send("GET", `l/${step.link}/steps/${step.step}`)).json();
    if (mine !== turning) return;
    lecture.index = index;
    step.at = spotOf(opened.state);
    remember();
    setSource(opened.source, { ...opened.state, step: lecture.origin && index + 1 }, { replace: link?.embedded });
    enterStep(opened);
  } catch (error) {
    if (mine !== turning) return;
    toast(error.message);
  }
  turning = null;
  showBar();
}

/** Before a class, a clicker reveals the answer before it moves on. */
function turn(direction) {
  const reveal = direction > 0 && !turning && document.querySelector(".question[data-role=presenter] #question-reveal");
  return reveal ? reveal.click() : turnTo((turning ?? lecture).index + direction);
}

function mark() {
  return report(byId("lecture-status"), "Keeping this view’s results…", async () => {
    await compiled();
    const view = showing();
    const response = await send("POST", "page/share", { ...view, mark: true }).catch((error) => {
      toast(error.message);
      throw error;
    });
    const { id, title } = await response.json();
    const step = { link: id, step: 0, label: title, caption: "", at: spotOf(view.state) };
    edit(() => (lecture.index = lecture.steps.push(step) - 1));
    showList();
  });
}

const swap = (steps, at) => steps.splice(at, 2, steps[at + 1], steps[at]);

list.addEventListener("click", ({ target }) => {
  const action = target.closest("[data-do]")?.dataset.do;
  const at = [...list.children].indexOf(target.closest("li"));
  if (action === "show") {
    byId("present-dialog").close();
    turnTo(at);
  } else if (action === "remove") {
    rearrange((steps) => steps.splice(at, 1));
  } else if (action) {
    const to = action === "earlier" ? at - 1 : at + 1;
    rearrange((steps) => swap(steps, Math.min(at, to)));
    list.children[to].querySelector(`[data-do=${action}]:enabled, li:has([data-do=${action}]:disabled) input`).focus();
  }
});

list.addEventListener("input", ({ target }) => {
  edit(() => (lecture.steps[[...list.children].indexOf(target.closest("li"))].caption = target.value));
});

form.addEventListener("input", () => edit(() => (lecture.title = form.elements.title.value)));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  report(byId("lecture-status"), "Saving…", async () => {
    const steps = lecture.steps.map(({ link, step, caption }) => ({ link, step, caption }));
    const { title } = lecture;
    const { id, url } = await (await send("POST", "api/v1/lectures", { title, steps })).json();
    markSaved(id, title, steps);
    showChanges();
    byId("lecture-url").value = url;
    byId("lecture-result").hidden = false;
  });
});

byId("discard-changes").addEventListener("click", () => {
  if (confirm("Discard your changes, and open the lecture as it was saved?")) discardChanges();
});

byId("clear-lecture").addEventListener("click", () => {
  if (confirm("Remove all steps? Links that you have saved stay as they are.")) rearrange((steps) => steps.splice(0));
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-mark]")) mark();
  const direction = target.closest("[data-turn]")?.dataset.turn;
  if (direction) turn(Number(direction));
});

const TURNS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 }; // clickers send Page Down

function onKey(event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isFollowing()) return;
  if (event.key === "m" && !link?.embedded) mark();
  if (!TURNS[event.key] || !lecture.steps.length) return;
  event.preventDefault();
  event.stopPropagation();
  turn(TURNS[event.key]);
}

// These use the arrows too, but only for someone who came to them by the keyboard.
const CLICKED = ":is(#tabs [role=tab], .canvas, [type=radio], [type=checkbox]):not([popover] *)";
let byPointer = false;

addEventListener("pointerdown", () => (byPointer = true), { capture: true });
addEventListener(
  "keydown",
  (event) => {
    if (event.key === "Tab") byPointer = false;
    if (byPointer && TURNS[event.key] && event.target.matches(CLICKED) && !event.target.closest("dialog")) onKey(event);
  },
  { capture: true },
);

// On the window, so that whatever else uses these keys has had them first.
addEventListener("keydown", (event) => {
  if (!event.target.closest("input, textarea, select, .cm-editor, .splitter, dialog")) onKey(event);
});

subscribe((changed, cause) => {
  if (cause === "history" && lecture.origin && changed.has("step")) {
    lecture.index = Number(state.step ?? 1) - 1;
  } else if (cause === "history" && !currentStep()) {
    const found = lecture.steps.findIndex((step) => step.at && isShown(step));
    if (found >= 0) lecture.index = found;
  }
  if (cause === "history") remember();
  showBar();
});

afterSwap(showBar); // the frame says what is on show if the state does not
onOutsideChange(showAll);
byId("present").addEventListener("click", showChanges);
showAll();
