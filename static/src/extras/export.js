// The Export dialog: choose functions, and download the file.

import { byId, element } from "../core/dom.js";
import { state } from "../core/state.js";
import { shown } from "../core/workspace.js";
import { compiled, link, report, send } from "./common.js";

const form = byId("export-form");
const status = byId("export-status");

function choice([name, label]) {
  const box = element("input", { type: "checkbox", name: "function", value: name });
  box.checked = name === shown().function;
  return element("label", { className: "mono clipped", title: label }, box, label);
}

byId("export").addEventListener("click", () =>
  report(status, "", async () => {
    await compiled();
    const functions = await (await send("GET", `page/export/${state.c}/functions`)).json();
    byId("export-functions").replaceChildren(...functions.map(choice));
  }),
);

byId("export-all").addEventListener("click", () => {
  for (const box of form.querySelectorAll("[type=checkbox]")) box.checked = true;
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  report(status, "Drawing every stage…", async () => {
    const functions = new FormData(form).getAll("function");
    if (!functions.length) throw new Error("Choose at least one function.");
    const response = await send("POST", `page/export/${state.c}`, { functions, title: link?.title ?? "" });
    const href = URL.createObjectURL(await response.blob());
    const download = `${state.example ?? "phiscope"}.html`;
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return `Saved as ${download}.`;
  });
});
