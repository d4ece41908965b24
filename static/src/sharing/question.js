// A question on the page: an exercise, or in a room the presenter's tally and a follower's answer.
// One's own answer is not part of the state, which goes out to links and followers.

import { byId } from "../core/dom.js";
import { onMount } from "../core/mount.js";
import { constrain, state, update } from "../core/state.js";
import { shelf, stored } from "../core/storage.js";
import { isFollowing, send } from "./common.js";
import { Sheet } from "./question/sheet.js";

const drafts = shelf("sessionStorage", "answer"); // by question, for a reload
const sent = new Map(); // by question: what the room has counted, once that is known
const closed = stored("localStorage", "revealed"); // {code, ids}: what the room that is driven has seen

let sheet = null;
let tally = null;
let hidesTally = false;

const isQuestionKey = (key) => key.startsWith("question.");

/** The patch that removes the question from the state. */
export const withoutQuestion = () => Object.fromEntries(Object.keys(state).filter(isQuestionKey).map((key) => [key, null]));

function role() {
  if (isFollowing()) return byId("follow-bar").dataset.role;
  return byId("present-bar").hidden ? "solo" : "presenter";
}

/** The patch by which a room's question starts with no answers. */
export const newRound = () => (role() === "presenter" ? { "question.round": Date.now().toString(36) } : {});

/** From a room's stream (app/sharing/questions/poll.py). */
export function showTally(latest = tally) {
  tally = latest;
  const shown = sheet && sheet.role !== "solo" && tally?.question === sheet.id ? tally : null;
  sheet?.showTally(shown && !sheet.revealed ? { ...shown, right: null, counts: hidesTally || sheet.role !== "presenter" ? {} : shown.counts } : shown);
}

const answerPath = ({ id }) => `rooms/${byId("follow-bar").dataset.code}/answers/${id}`;

function showSent() {
  const counted = sent.get(sheet.id);
  const same = counted && JSON.stringify(counted) === JSON.stringify(sheet.answer);
  sheet.say(same ? "Sent. You can change it until the reveal." : counted ? "Send again to change your answer." : "", same ? "good" : "");
}

/** The server knows what this browser answered, also before a reload or in another tab. */
async function recall(mine) {
  const response = await send("GET", answerPath(mine)).catch(() => null);
  const text = (await response?.json().catch(() => null))?.answer;
  if (!response) return;
  if (typeof text !== "string") sent.has(mine.id) || sent.set(mine.id, null);
  else sent.set(mine.id, mine.field ? { picked: [], typed: text } : { picked: text.split(" ").filter(Boolean), typed: "" });
  if (sheet?.id === mine.id) showAnswer();
}

function showAnswer() {
  const draft = drafts.at(sheet.id).get();
  if (sheet.role !== "follower") {
    sheet.answer = sheet.role === "solo" ? draft : null;
  } else if (!sheet.revealed) {
    sheet.answer = draft ?? sent.get(sheet.id);
    showSent();
  } else if (sent.has(sheet.id)) {
    sheet.answer = sent.get(sheet.id);
  }
}

async function sendAnswer() {
  const { id, answer } = sheet;
  sheet.say("Sending…");
  try {
    await send("PUT", answerPath(sheet), answer);
    sent.set(id, answer);
    if (sheet?.id !== id) return;
    if (JSON.stringify(answer) === JSON.stringify(sheet.answer)) drafts.at(id).remove();
    showAnswer();
  } catch (error) {
    if (sheet?.id === id) sheet.say(`Not sent. ${error.message}`, "bad");
  }
}

function setRevealed(revealed, answer) {
  if (answer) drafts.at(sheet.id).set(answer);
  else drafts.at(sheet.id).remove();
  update({ "question.reveal": revealed ? 1 : null });
}

function showHiding() {
  byId("question-hide")?.setAttribute("aria-pressed", hidesTally);
  showTally();
}

const ACTIONS = {
  "question-check": () => setRevealed(true, sheet.answer),
  "question-show": () => setRevealed(true),
  "question-reveal": () => setRevealed(true),
  "question-again": () => setRevealed(false),
  "question-send": sendAnswer,
  "question-hide": () => ((hidesTally = !hidesTally), showHiding()),
  "question-ask-again": () => update({ "question.reveal": null, ...newRound() }),
  "question-leave": ({ dataset }) =>
    update(sheet.revealed ? { tab: dataset.shows, ran: dataset.shows === "run" ? 1 : null } : { ...withoutQuestion(), tab: state["question.from"] }),
};

/** A class that has seen the answer cannot vote again, by Back or by a lecture's step. */
function keepClosed() {
  const code = byId("room-code").textContent;
  const ids = closed.get()?.code === code ? closed.get().ids : [];
  if (sheet.revealed) closed.set({ code, ids: [...new Set([...ids, sheet.id])] });
  else if (ids.includes(sheet.id)) update({ "question.reveal": 1 }, { replace: true });
}

function takeRole() {
  if (!sheet) return;
  sheet.role = role();
  if (sheet.role === "presenter") keepClosed();
  showAnswer();
  showHiding();
  if (sheet.role === "follower" && (sheet.revealed || !sent.has(sheet.id))) recall(sheet);
}

onMount(".question", (root) => {
  sheet = new Sheet(root, () => {
    drafts.at(sheet.id).set(sheet.answer);
    if (sheet.role === "follower") showSent();
  });
  root.addEventListener("click", ({ target }) => ACTIONS[target.id]?.(target));
  takeRole();
  return () => (sheet = null);
});

document.addEventListener("rolechange", takeRole);

constrain((next, patch) => {
  // A selection would bring up a row's history, which tells what becomes of it.
  if (state.tab === "question" && sheet && patch.sel) return { ...state };
  // The question goes with its stage.
  return next.tab === "question" && !next["question.kind"] ? { ...next, tab: state["question.from"] } : next;
});
