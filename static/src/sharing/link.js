// A page that was opened by a link: its title, and the offer to recompile an old one.

import { byId } from "../core/dom.js";
import { getSource } from "../core/editor.js";
import { compile, setSource, settle } from "../core/program.js";
import { state, subscribe } from "../core/state.js";
import { link } from "./common.js";

let pinned; // the compilation that the link shows

/** Call once the page shows a step of a link (app/sharing/links/routes.py says what it has). */
export function enterStep({ outdated, unfinished }) {
  pinned = state.c;
  // The sender's text had errors, beside the last result that compiled.
  if (unfinished) settle(true);
  if (unfinished && !outdated) compile();
  if (!byId("link-bar")) return;
  byId("link-bar").hidden = false;
  byId("outdated").hidden = !outdated;
}

if (byId("link-bar")) {
  queueMicrotask(() => enterStep(link));
  subscribe(() => pinned && (byId("link-bar").hidden = state.c !== pinned));
  byId("recompile").addEventListener("click", () => {
    setSource(getSource(), { ...state, c: null, a: pinned, tab: "compare", sel: null, step: null });
  });
}
