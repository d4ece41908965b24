// The line under the editor that says what the page is doing, and toasts for what went wrong.

/** `kind` is "busy", "ok", "error" or "waiting". */
export function showStatus(kind, text) {
  const status = document.getElementById("status");
  status.dataset.kind = kind;
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  status.replaceChildren(...text.split("`").map((part, index) => (index % 2 ? code(part) : part)));
}

let timer;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => (element.textContent = ""), 6000);
}
