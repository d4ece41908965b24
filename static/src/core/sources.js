// Other ways for a program to reach the editor: a file, an example, or a stage's IR.

import { boot } from "./boot.js";
import { byId } from "./dom.js";
import { ask, patientFetch, reason } from "./net.js";
import { showPane } from "./panes.js";
import { setSource, tooLarge } from "./program.js";
import { typedInput } from "./run.js";
import { state } from "./state.js";
import { NO_ANSWER, toast } from "./status.js";
import { shown } from "./workspace.js";

const own = { edited: true };
const keep = (keys) => Object.fromEntries(keys.map((key) => [key, state[key]]));

/** Call `use` with the JSON that a request answers, or say why there is none. */
async function receive(request, use) {
  const response = await request.catch(() => null);
  if (response?.ok) use(await response.json());
  else toast(response ? await reason(response) : NO_ANSWER);
}

/** By its name or its start, which may be in UTF-16. */
async function looksLikeLog(file) {
  const start = await file.slice(0, boot.sourceBytes).text();
  return /\.log$/i.test(file.name) || start.replaceAll("\0", "").includes("*** IR Dump");
}

async function openFile(file) {
  // In UTF-32 a character takes four bytes, and in UTF-16 two; the server applies the limit itself.
  if (file.size > boot.sourceBytes * 4) {
    if (!(await looksLikeLog(file))) return toast(tooLarge(file.name, "source_bytes", boot.sourceBytes));
    if (file.size > boot.dumpBytes * 2.2) return toast(tooLarge(file.name, "dump_bytes", boot.dumpBytes));
    toast(`Opening ${file.name}…`);
  }
  // The server decodes it, so that a file means the same here as on the command line.
  const request = patientFetch(`page/decode?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
  const options = keep([...boot.compileKeys.filter((key) => key !== "language"), "a", "compare"]);
  return receive(request, ({ source, language }) => setSource(source, { ...options, ...typedInput(), language }, { own }));
}

byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await openFile(target.files[0]);
  target.value = "";
});

const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");

addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.dataset.dropping = "";
});
addEventListener("dragleave", (event) => event.relatedTarget || delete document.body.dataset.dropping);
addEventListener("drop", (event) => {
  delete document.body.dataset.dropping;
  if (!carriesFiles(event)) return;
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
});

document.addEventListener("click", (event) => {
  const name = event.target.closest("[data-example]")?.dataset.example;
  if (!name || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.target.closest("dialog")?.close();
  receive(patientFetch(`page/examples/${encodeURIComponent(name)}`), (example) => {
    setSource(example.source, { ...keep(["a"]), ...example.state });
    showPane("view");
  });
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-open-stage]")) return;
  const next = { ...keep([...boot.compileKeys, "a"]), ...typedInput(), language: null, stage: "input", function: shown().function };
  receive(ask("stage-text"), ({ source }) => setSource(source, next, { own }));
});
