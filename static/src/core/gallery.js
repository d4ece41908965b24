// The gallery's search and topics.

import { byId } from "./dom.js";
import { matcher } from "./search.js";

const gallery = byId("gallery");
const field = byId("gallery-search");

const firstFound = () => gallery.querySelector("li:not([hidden]) a");

function filter() {
  const fits = matcher(field.value);
  const chosen = gallery.querySelector("[name=topic]:checked").value;
  for (const section of gallery.querySelectorAll("[data-topic]")) {
    const { topic } = section.dataset;
    for (const card of section.querySelectorAll("li")) {
      card.hidden = ![topic, ""].includes(chosen) || !fits(`${topic} ${card.dataset.words} ${card.textContent}`);
    }
    section.hidden = !section.querySelector("li:not([hidden])");
  }
  byId("gallery-none").textContent = firstFound() ? "" : `No example matches${chosen && ` in ${chosen}`}.`;
}

gallery.addEventListener("input", filter);
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !field.value.trim()) return;
  event.preventDefault(); // or it would press the button that gets the focus back
  firstFound()?.click();
});
addEventListener("pageshow", filter); // Back restores the fields
