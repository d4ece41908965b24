// The Share dialog. Opening it makes the link.

import { byId, element } from "../core/dom.js";
import { programEvents } from "../core/program.js";
import { compiled, report, send, showing } from "./common.js";

const form = byId("share-form");
let shared; // what the link on show was made from
let words = {}; // the title and description that the user has typed for this program

function share() {
  return report(byId("share-status"), "Keeping this view’s results…", async () => {
    await compiled();
    const wish = { ...showing(), ...words };
    if (JSON.stringify(wish) === shared) return;
    shared = null;
    byId("share-result").hidden = true;
    const { url, title, description } = await (await send("POST", "page/share", wish)).json();
    shared = JSON.stringify(wish);
    byId("share-url").value = url;
    byId("share-embed").value = embedding(url, title);
    form.elements.title.value = title;
    form.elements.description.value = description;
    byId("share-result").hidden = false;
    byId("share-url").focus();
    byId("share-url").select();
  });
}

function embedding(url, title) {
  return element("iframe", { src: `${url}/embed`, title, width: "100%", height: "480", loading: "lazy" }).outerHTML;
}

byId("share").addEventListener("click", () => share());

form.addEventListener("submit", (event) => {
  event.preventDefault();
  share();
});

form.addEventListener("input", ({ target }) => (words[target.name] = target.value));
programEvents.addEventListener("replaced", () => (words = {}));
