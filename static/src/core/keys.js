// The keyboard. templates/page/keys.html lists these keys for the user.

import { byId } from "./dom.js";
import { focusEditor } from "./editor.js";
import { showPane } from "./panes.js";
import { run } from "./run.js";
import { stepStage } from "./stage-list.js";
import { state, update } from "./state.js";

const groups = () => [...document.querySelectorAll("#groups [role=tab]")];
const tabs = () => groups().flatMap((group) => [...(byId(`members-of-${group.id}`)?.children ?? [group])]);

function stepTab(direction, all = tabs()) {
  const next = all.at((all.findIndex((tab) => tab.ariaSelected === "true") + direction) % all.length);
  next?.click();
  return next;
}

function focusView() {
  showPane("view");
  (byId("view").querySelector(".code[tabindex]") ?? byId("view")).focus({ preventScroll: true });
}

const KEYS = {
  j: () => stepStage(1),
  k: () => stepStage(-1),
  J: () => stepStage(1, { onlyChanged: true }),
  K: () => stepStage(-1, { onlyChanged: true }),
  h: () => stepTab(-1),
  l: () => stepTab(1),
  f: () => byId("function")?.click(),
  e: () => (showPane("source"), focusEditor()),
  v: focusView,
  r: run,
  p: () => (showPane("pipeline"), byId("edit-passes").click()),
  "/": () => (showPane("pipeline"), byId("stage-search").focus()),
  x: () => byId("gallery").showModal(),
  "?": () => byId("keys").showModal(),
  Escape: () => state.sel && update({ sel: null }, { replace: true }),
};

export const isTyping = (target) =>
  target.closest("textarea, select, .cm-editor, input:not([type=checkbox], [type=radio], [type=range])");

/** Arrows move within the tabs and within the pipeline, each of which is one stop for Tab. */
function arrow({ key, target }) {
  const across = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const down = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (across && target.matches("#tabs [role=tab]")) return () => stepTab(across, [...target.parentElement.children]).focus();
  if (!down || !target.closest("#stages")) return null;
  return () => {
    stepStage(down);
    document.querySelector("#stages [aria-current]").focus();
  };
}

function actionFor(event) {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return run;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return null;
  if (document.querySelector("dialog[open], :popover-open")) return null;
  if (isTyping(target)) return key === "Escape" ? focusView : null;
  if (/^[1-9]$/.test(key)) return () => groups()[key - 1]?.click();
  return arrow(event) ?? KEYS[key];
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
