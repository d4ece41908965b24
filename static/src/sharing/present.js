// The presenter's end of a room. Its secret lives in this browser's storage, and never on screen.

import { byId, element } from "../core/dom.js";
import { editorEvents } from "../core/editor.js";
import { placeEvents } from "../core/place.js";
import { programEvents } from "../core/program.js";
import { state, subscribe } from "../core/state.js";
import { toast } from "../core/status.js";
import { newId, stored } from "../core/storage.js";
import { verdictEvents } from "../core/verdicts.js";
import { compiled, count, isDrawing, link, pause, report, send, showing } from "./common.js";
import { caption, lectureEvents } from "./lecture.js";
import { showTally } from "./question.js";
import { listen } from "./room-stream.js";

const GATHER_MS = 30;
const BETWEEN_STEPS_MS = 120;
const PATIENCE_MS = 600;
const RETRY_MS = 2000;

const inTab = stored("sessionStorage", "room"); // only this tab drives the room, also after a reload
const latest = stored("localStorage", "room"); // its `driver` changes when another tab takes over
const largeType = stored("sessionStorage", "large-type");

let room, stopListening, sent;
let changed = false;
let sending = false;

function currentStep() {
  const { dataset } = document.body;
  const faulty = "stale" in dataset && !("compiling" in dataset);
  return { ...showing(), faulty, caption: caption() };
}

function showStatus(status, text) {
  byId("present-bar").dataset.status = status;
  byId("present-status").textContent = text;
}

/** A step that is slow to render, such as a whole cost chart, gives way to a newer one. */
async function sendUnlessOvertaken(step) {
  const overtaken = new AbortController();
  const begun = JSON.stringify(state);
  const isOld = () => JSON.stringify(state) !== begun;
  const watch = setInterval(() => isOld() && overtaken.abort(), PATIENCE_MS);
  sent = null;
  try {
    await send("PUT", `rooms/${room.code}`, step, { secret: room.secret, signal: overtaken.signal });
  } finally {
    clearInterval(watch);
  }
}

/** One step at a time, and always the newest, so that none can overtake another. */
async function publish() {
  changed = true;
  if (sending) return;
  sending = true;
  while (room && changed) {
    await pause(GATHER_MS);
    if (!room || !state.c || isDrawing()) continue;
    changed = false;
    const step = currentStep();
    if (JSON.stringify(step) === sent) continue;
    try {
      await sendUnlessOvertaken(step);
      sent = JSON.stringify(step);
      showStatus("live", "Live");
      await pause(BETWEEN_STEPS_MS);
    } catch (error) {
      changed = true;
      if (error.name === "AbortError") continue;
      showStatus("lost", `Not sent: ${error.message}`);
      await pause(RETRY_MS);
    }
  }
  sending = false;
}

function enter(entered) {
  room = { ...entered, driver: newId() };
  sent = null;
  inTab.set(room);
  latest.set(room);
  document.querySelector("[data-room=address]").textContent = room.url.split("//")[1];
  byId("room-code").textContent = room.code;
  byId("room-url").value = room.url;
  byId("room-local").hidden = !room.local;
  byId("room-projector").href = `r/${room.code}/projector`;
  showStatus("live", "Live");
  stopListening = listen({ ...room, role: "presenter" }, {
    audience(followers) {
      byId("audience").textContent = count(followers, "follower");
      const qr = { src: `rooms/${room.code}/qr.svg`, alt: "QR code of the room’s address" };
      if (!byId("room-qr").firstChild) byId("room-qr").append(element("img", qr));
    },
    tally: showTally,
    open: () => showStatus("live", "Live"),
    lost: () => showStatus("lost", "Reconnecting…"),
    ended: () => (leave(), toast("The room has ended.")),
  });
  setLargeType(Boolean(largeType.get()));
  showRoom();
  publish();
}

function isTakenOver({ code, driver }) {
  const newest = latest.get();
  return newest?.code === code && newest.driver !== driver;
}

function handOver() {
  if (!room || !isTakenOver(room)) return;
  stopDriving();
  toast("Another tab drives the room now. Present offers to resume here.");
}

function leave() {
  if (!room) return;
  if (latest.get()?.code === room.code) latest.remove();
  stopDriving();
}

function stopDriving() {
  stopListening();
  room = null;
  inTab.remove();
  byId("room-qr").replaceChildren();
  setLargeType(false);
  showRoom();
}

function showRoom() {
  const resumable = latest.get();
  byId("present-bar").hidden = byId("room-open").hidden = !room;
  document.dispatchEvent(new Event("rolechange"));
  byId("room-closed").hidden = Boolean(room);
  byId("resume-room").hidden = !resumable;
  byId("resume-room").textContent = `Resume ${resumable?.code}`;
}

function setLargeType(on) {
  document.documentElement.toggleAttribute("data-projector", on);
  byId("large-type").ariaPressed = on;
  largeType.set(on);
}

function setUp() {
  byId("open-room").addEventListener("click", () =>
    report(byId("room-status"), "Opening a room…", async () => {
      await compiled();
      const made = await (await send("POST", "rooms", currentStep())).json();
      if (!room) enter(made);
    }),
  );
  byId("resume-room").addEventListener("click", () => latest.get() && enter(latest.get()));
  byId("end-room").addEventListener("click", () => {
    if (!confirm("End the room for everyone?")) return;
    send("DELETE", `rooms/${room.code}`, undefined, { secret: room.secret }).then(leave, (error) => toast(error.message));
  });
  byId("large-type").addEventListener("click", ({ target }) => setLargeType(target.ariaPressed !== "true"));
  byId("present").addEventListener("click", showRoom);
  subscribe(publish);
  editorEvents.addEventListener("edit", publish);
  programEvents.addEventListener("finished", publish);
  lectureEvents.addEventListener("change", publish);
  verdictEvents.addEventListener("change", () => ((sent = null), publish()));
  placeEvents.addEventListener("move", publish);
  latest.watch(handOver);
  const driven = inTab.get();
  if (driven && !isTakenOver(driven) && !byId("follow-bar")) enter(driven);
  else showRoom();
}

if (!link?.embedded) setUp();
