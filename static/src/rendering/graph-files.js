// A graph's SVG and DOT buttons. The file is made from the whole state, as the picture on show was:
// a link's address has no room for a run's input, and is older than the selection.

import { fetchFile, saveFile } from "../core/files.js";
import { state } from "../core/state.js";
import { toast } from "../core/status.js";

document.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-graph-file]");
  if (!link) return;
  event.preventDefault();
  const url = new URL(link.href);
  const [panel, format] = ["panel", "format"].map((key) => url.searchParams.get(key));
  try {
    const body = new URLSearchParams({ ...state, panel, format });
    const { headers, blob } = await fetchFile(url.pathname, { method: "POST", body });
    const name = /filename="(.*)"/.exec(headers.get("Content-Disposition"))?.[1];
    // Where there is no picture, the answer is the message that the tab would show.
    if (!name) throw new Error(new DOMParser().parseFromString(await blob.text(), "text/html").querySelector("p")?.textContent);
    saveFile(blob, name);
  } catch (error) {
    toast(`The graph was not saved. ${error.message}`);
  }
});
