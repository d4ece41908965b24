// A follower's or a projector's end of a room: the playground, driven by the presenter's steps.

import { boot } from "../core/boot.js";
import { byId } from "../core/dom.js";
import { getSource, setReadOnly } from "../core/editor.js";
import { afterSwap } from "../core/mount.js";
import { patientFetch } from "../core/net.js";
import { showPane } from "../core/panes.js";
import { holdPlace } from "../core/place.js";
import { compile, setSource, settle, showOutcome } from "../core/program.js";
import { state, subscribe } from "../core/state.js";
import { showRendered } from "../core/workspace.js";
import { count, pause } from "./common.js";
import { showTally } from "./question.js";
import { listen } from "./room-stream.js";

const RETRY_MS = 3000;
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

/** Another option would need the compiler. */
function lockOptions() {
  for (const button of document.querySelectorAll("#view-pane button[data-set]")) {
    const patch = JSON.parse(button.dataset.set);
    if (boot.compileKeys.some((key) => key in patch)) button.disabled = connection !== "forked";
  }
}

function setConnection(next) {
  connection = next;
  showStatus();
}

/** A step of format 1 has only how far down the two panes are. */
const placeOf = ({ source, view }) => JSON.stringify({ at: { source: [null, source], view: [null, view] } });

/** A long log does not come with the steps, which only name its compilation. */
async function fetchSource() {
  const named = latest.source;
  const response = await patientFetch(`page/source/${named.of}`).catch(() => null);
  const text = response?.ok && (await response.json().catch(() => null))?.source;
  if (!text) await pause(RETRY_MS);
  else if (latest.source === named) latest.source = text;
}

async function apply() {
  while (latest.source?.of && connection === "live") await fetchSource();
  if (away || latest.step === applied.step || latest.source?.of) return;
  const { source, panes, step } = latest;
  const { place = placeOf(step.scroll), ...next } = step.state;
  const before = applied;
  applied = { source, panes, step, place, state: JSON.stringify(next) };
  Object.assign(byId("follow-caption"), { textContent: step.caption, hidden: !step.caption });
  const redraws = panes !== before.panes || applied.state !== before.state;
  if (redraws || source !== before.source) {
    setSource(source, next, { replace: true, cause: "live" });
    showOutcome(panes.outcome);
  }
  settle(step.faulty);
  if (redraws) await showRendered(panes);
  if (step.poll && step.poll.id !== before.step?.poll?.id) showPane("view");
  // A follower's own scrolling lasts until the presenter moves, and for as long as they are answering.
  if (step.poll?.solution === null) holdPlace(null);
  else if (place !== before.place || applied.state !== before.state) holdPlace(place);
}

const catchUp = () => (applying = applying.then(apply, apply));

function fork(stopListening) {
  stopListening();
  away = true;
  setConnection("forked");
  byId("fork").hidden = byId("follow-caption").hidden = true;
  byId("rejoin").hidden = false;
  addEventListener("popstate", () => location.pathname !== new URL(document.baseURI).pathname && location.reload());
  setReadOnly(false);
  lockOptions();
  document.dispatchEvent(new Event("rolechange"));
  setSource(getSource(), { ...state }, { own: {} });
  compile();
}

function follow({ code, role }) {
  // A reload lands on the room's current step, not on this tab's past.
  history.replaceState(null, "", location.pathname);
  setReadOnly(true);
  afterSwap(lockOptions);
  document.documentElement.toggleAttribute("data-projector", role === "projector");
  const stopListening = listen({ code, role }, {
    source: (source) => (latest.source = source),
    panes: (panes) => (latest.panes = panes),
    step(step) {
      // A question and its reveal reach those who are looking around too.
      if (step.poll && JSON.stringify(step.poll) !== JSON.stringify(latest.step?.poll) && away) [away, applied] = [false, {}];
      latest.step = step;
      setConnection("live");
      catchUp();
    },
    audience: (followers) => (byId("projector-audience").textContent = count(followers, "follower")),
    tally: showTally,
    lost: () => setConnection("lost"),
    ended: () => (stopListening(), setConnection("ended")),
  });
  subscribe((_, cause) => {
    if (cause === "live" || cause === "page") return;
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
