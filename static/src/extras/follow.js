// A follower's or a projector's end of a room: the playground, driven by the presenter's steps.

import { byId } from "../core/dom.js";
import { leaveDraft } from "../core/draft.js";
import { getSource, setReadOnly, showSource } from "../core/editor.js";
import { compile, setSource, showOutcome } from "../core/program.js";
import { reset, state, subscribe } from "../core/state.js";
import { showRendered } from "../core/workspace.js";
import { count } from "./common.js";
import { listen, scrollers, scrollRoom } from "./room-stream.js";

const STATUS = {
  live: "Live",
  away: "Looking around",
  lost: "Reconnecting…",
  ended: "The room has ended",
  forked: "Your own copy",
};

const bar = byId("follow-bar");
const latest = {}; // the presenter's source, rendered panes and step
let applied = {};
let applying = Promise.resolve();
let connection = "connecting";
let away = false;

function showStatus() {
  const status = away && connection === "live" ? "away" : connection;
  bar.dataset.status = status;
  byId("follow-status").textContent = STATUS[status];
  byId("go-live").hidden = status !== "away";
}

function setConnection(next) {
  connection = next;
  showStatus();
}

async function apply() {
  if (away || latest.step === applied.step) return;
  const { source, panes, step } = latest;
  const before = applied;
  applied = { source, panes, step };
  showSource(source);
  reset(step.state, { replace: true, cause: "live" });
  Object.assign(byId("follow-caption"), { textContent: step.caption, hidden: !step.caption });
  if (panes !== before.panes || JSON.stringify(step.state) !== JSON.stringify(before.step.state)) {
    await showRendered(panes);
    showOutcome(panes.outcome);
  }
  // A follower's own scrolling lasts until the presenter scrolls.
  for (const [name, pane] of Object.entries(scrollers())) {
    const place = step.scroll[name];
    if (place !== (before.step?.scroll[name] ?? 0)) pane.scrollTop = place * scrollRoom(pane);
  }
}

const catchUp = () => (applying = applying.then(apply, apply));

function fork(stopListening) {
  stopListening();
  away = true;
  setConnection("forked");
  byId("fork").hidden = byId("follow-caption").hidden = true;
  byId("rejoin").hidden = false;
  history.pushState(null, "", document.baseURI);
  addEventListener("popstate", () => location.pathname !== new URL(document.baseURI).pathname && location.reload());
  setReadOnly(false);
  setSource(getSource(), { ...state }, { own: true, replace: true });
  compile();
}

function follow({ code, role }) {
  // A reload lands on the room's current step, not on this tab's past.
  history.replaceState(null, "", location.pathname);
  leaveDraft();
  setReadOnly(true);
  document.documentElement.toggleAttribute("data-projector", role === "projector");
  const stopListening = listen(code, role, {
    source: (source) => (latest.source = source),
    panes: (panes) => (latest.panes = panes),
    step(step) {
      latest.step = step;
      setConnection("live");
      catchUp();
    },
    audience: (followers) => (byId("projector-audience").textContent = count(followers, "follower")),
    lost: () => setConnection("lost"),
    ended: () => (stopListening(), setConnection("ended")),
  });
  subscribe((_, cause) => {
    if (cause !== "user" && cause !== "history") return;
    away = true;
    showStatus();
  });
  byId("go-live").addEventListener("click", () => {
    away = false;
    applied = {};
    showStatus();
    catchUp();
  });
  byId("fork")?.addEventListener("click", () => fork(stopListening));
}

if (bar) follow(bar.dataset);
