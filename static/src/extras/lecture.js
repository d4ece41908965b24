// The steps of a lecture: marking, editing, saving and replaying them.
// Each step is {link, step, label, caption}: it points into a link, which holds its results.

import { byId } from "../core/dom.js";
import { setSource } from "../core/program.js";
import { state, subscribe } from "../core/state.js";
import { toast } from "../core/status.js";
import { stored } from "../core/storage.js";
import { compiled, count, link, report, send, showing } from "./common.js";
import { enterStep } from "./link.js";

const inTab = stored("sessionStorage", "lecture");
const ownWork = stored("localStorage", "lecture");
const list = byId("lecture-steps");
const form = byId("lecture-form");
const following = () => document.querySelector("#follow-bar:not([data-status=forked])");

/** `origin` is the link that the steps came from, for as long as they are that link's. */
const lecture = opening();
let latestTurn = 0;

/** Dispatches "change" when the caption may have. */
export const lectureEvents = new EventTarget();
export const caption = () => lecture.steps[lecture.index]?.caption ?? "";

function opening() {
  const empty = { title: "", steps: [], index: -1 };
  const kept = inTab.get();
  if (!link) return following() ? empty : (kept ?? { ...(ownWork.get() ?? empty), index: -1 });
  if (kept?.opened === link.id && !kept.origin) return kept;
  if (link.steps.length === 1 && !link.steps[0].caption) return link.embedded ? empty : { ...(ownWork.get() ?? empty), index: -1 };
  const steps = link.steps.map((step, index) => ({ ...step, link: link.id, step: index }));
  return { title: link.title, steps, index: link.index, origin: link.id, opened: link.id };
}

function showBar() {
  const { steps, index } = lecture;
  byId("lecture-bar").hidden = !steps.length;
  byId("lecture-place").textContent = index < 0 ? count(steps.length, "step") : `${index + 1} of ${steps.length}`;
  byId("lecture-caption").textContent = caption() || (steps[index]?.label ?? "");
  document.querySelector('[data-turn="-1"]').disabled = index <= 0;
  document.querySelector('[data-turn="1"]').disabled = index >= steps.length - 1;
  if (!link?.embedded) inTab.set(lecture);
  lectureEvents.dispatchEvent(new Event("change"));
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

function edited() {
  delete lecture.origin;
  if (!lecture.opened) ownWork.set(lecture);
  byId("lecture-result").hidden = true;
  showBar();
}

function rearrange(change) {
  const current = lecture.steps[lecture.index];
  change(lecture.steps);
  lecture.index = lecture.steps.indexOf(current);
  edited();
  showList();
}

async function turnTo(index) {
  const step = lecture.steps[index];
  if (!step) return;
  const turn = ++latestTurn;
  lecture.index = index;
  try {
    const opened = await (await send("GET", `l/${step.link}/steps/${step.step}`)).json();
    if (turn !== latestTurn) return;
    setSource(opened.source, { ...opened.state, step: lecture.origin && index + 1 }, { replace: link?.embedded });
    enterStep(opened);
  } catch (error) {
    toast(error.message);
  }
  showBar();
}

function mark() {
  return report(byId("lecture-status"), "Keeping this view’s results…", async () => {
    await compiled();
    const response = await send("POST", "page/share", { ...showing(), mark: true }).catch((error) => {
      toast(error.message);
      throw error;
    });
    const { id, title } = await response.json();
    lecture.index = lecture.steps.push({ link: id, step: 0, label: title, caption: "" }) - 1;
    edited();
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
  lecture.steps[[...list.children].indexOf(target.closest("li"))].caption = target.value;
  edited();
});

form.addEventListener("input", () => {
  lecture.title = form.elements.title.value;
  edited();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  report(byId("lecture-status"), "Saving…", async () => {
    const steps = lecture.steps.map(({ link, step, caption }) => ({ link, step, caption }));
    const { id, url } = await (await send("POST", "api/v1/lectures", { title: lecture.title, steps })).json();
    // Marks expire; from now on the steps rest on the lecture, which does not.
    lecture.steps.forEach((step, index) => Object.assign(step, { link: id, step: index }));
    edited();
    byId("lecture-url").value = url;
    byId("lecture-result").hidden = false;
  });
});

byId("clear-lecture").addEventListener("click", () => {
  if (confirm("Remove all steps? Links that you have saved stay as they are.")) rearrange((steps) => steps.splice(0));
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-mark]")) mark();
  const direction = target.closest("[data-turn]")?.dataset.turn;
  if (direction) turnTo(lecture.index + Number(direction));
});

// On the window, so that whatever else uses these keys has had them first. Clickers send Page Down.
addEventListener("keydown", (event) => {
  const taken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  if (taken || following() || event.target.closest("input, textarea, select, .cm-editor, .splitter, dialog")) return;
  const direction = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 }[event.key];
  if (event.key === "m" && !link?.embedded) mark();
  if (!direction || !lecture.steps.length) return;
  event.preventDefault();
  turnTo(lecture.index + direction);
});

subscribe((changed, cause) => {
  if (cause !== "history" || !changed.has("step") || !lecture.origin) return;
  lecture.index = Number(state.step ?? 1) - 1;
  showBar();
});

form.elements.title.value = lecture.title;
showList();
showBar();
