// The Export dialog: choose functions, and download the file.

import { byId, element } from "../core/dom.js";
import { fetchFile, saveFile } from "../core/files.js";
import { state } from "../core/state.js";
import { toast } from "../core/status.js";
import { chosenFunction, shown } from "../core/workspace.js";
import { compiled, link, report, send } from "./common.js";

const form = byId("export-form");
const status = byId("export-status");
let exporting = false;

function choice([name, label]) {
  const box = element("input", { type: "checkbox", name: "function", value: name });
  box.checked = name === chosenFunction();
  return element("label", { className: "mono clipped", title: label }, box, label);
}

/** The views keep the last good result, but a file of it would pass for the editor's text. */
async function currentCompilation() {
  await compiled();
  if (state.c && !("stale" in document.body.dataset)) return state.c;
  throw new Error("The program in the editor does not compile, so there is nothing to export. The source pane says why.");
}

/** Each part is a short request, so that a long program meets no time limit and shows its progress. */
async function fetchParts(id, wish) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(wish) };
  const parts = [];
  for (let count = 1; parts.length < count; ) {
    const { headers, blob } = await fetchFile(`page/export/${id}?part=${parts.length}`, request);
    count = Number(headers.get("Export-Parts"));
    parts.push(blob);
    status.textContent = `Drawing every stage… ${Math.round((100 * parts.length) / count)}%`;
  }
  return parts;
}

byId("export").addEventListener("click", () => {
  if (exporting) return;
  byId("export-functions").replaceChildren();
  report(status, "", async () => {
    const id = await currentCompilation();
    const query = new URLSearchParams({ chosen: chosenFunction() ?? "" });
    const functions = await (await send("GET", `page/export/${id}/functions?${query}`)).json();
    byId("export-functions").replaceChildren(...functions.map(choice));
  });
});

byId("export-all").addEventListener("click", () => {
  for (const box of form.querySelectorAll("[type=checkbox]")) box.checked = true;
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (exporting) return;
  exporting = true;
  await report(status, "Drawing every stage…", async () => {
    const id = await currentCompilation();
    const functions = new FormData(form).getAll("function");
    if (!functions.length) throw new Error("Choose at least one function.");
    const name = `${state.example ?? "phiscope"}.html`;
    const view = { ...state, function: chosenFunction(), stage: shown().stage, tab: shown().tab };
    const parts = await fetchParts(id, { functions, title: link?.title ?? "", view });
    saveFile(new Blob(parts, { type: "text/html" }), name);
    return `Saved as ${name}.`;
  });
  exporting = false;
  // The dialog may be closed while a long program is drawn.
  if (status.dataset.kind === "error" && !form.closest("dialog").open) toast(`The export failed. ${status.textContent}`);
});
