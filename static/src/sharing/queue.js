// Says so when a view is slow because it waits its turn in the server's queue.

import { byId } from "../core/dom.js";
import { count } from "./common.js";

const LOOK_MS = 1000;

let wasBusy = false;

setInterval(async () => {
  const busy = Boolean(document.querySelector("#view[aria-busy], #view .htmx-request, [data-kind=busy].outcome"));
  const answer = busy && wasBusy && (await fetch("page/queue").then((r) => r.json()).catch(() => null));
  const ahead = answer?.ahead ?? null;
  wasBusy = busy;
  byId("queued").hidden = ahead === null;
  if (ahead !== null) byId("queued").textContent = `Waiting for a worker: ${ahead ? `${count(ahead, "visitor")} ahead of you` : "you are next"}.`;
}, LOOK_MS);
