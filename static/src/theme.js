// Light or dark. It loads before the page is drawn, so that a dark page never flashes white.

const KEY = "phiscope.theme";
const root = document.documentElement;

try {
  root.dataset.theme = localStorage.getItem(KEY) ?? "";
} catch {
  // Without storage the system's choice holds.
}

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#theme")) return;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = chosen === system ? "" : chosen;
  try {
    localStorage.setItem(KEY, root.dataset.theme);
  } catch {
    // The choice lasts for this visit.
  }
});
