// Breakpoints are page state: `breaks` lists source lines, and `break_rows` rows as ID:FUNCTION.

import { classifyLines } from "../../core/editor.js";
import { state, update } from "../../core/state.js";
import { count } from "../../core/status.js";

const listed = (key) => state[key]?.split(",") ?? [];
const rowName = (name, id) => `${id}:${encodeURIComponent(name)}`;

function rowOf(text) {
  const [id, name] = text.split(":");
  return [new URLSearchParams(`name=${name}`).get("name"), Number(id)];
}

/** As the move `continue` takes them. */
export function breakpoints() {
  const rows = listed("break_rows").map(rowOf);
  return { lines: listed("breaks").map(Number).filter(Number.isInteger), rows: rows.filter(([, id]) => Number.isInteger(id)) };
}

/** `place` has one line or one row, in the same form. */
export function toggleBreakpoint({ lines, rows }) {
  const [key, item] = lines ? ["breaks", String(lines[0])] : ["break_rows", rowName(...rows[0])];
  const items = new Set(listed(key));
  if (!items.delete(item)) items.add(item);
  update({ [key]: [...items].join() }, { replace: true });
}

export function showBreakpoints(root, running) {
  const { lines, rows } = breakpoints();
  classifyLines("breakpoints", lines);
  const marked = new Set(listed("break_rows"));
  for (const row of root.querySelectorAll("#debug-rows [data-id]")) {
    row.classList.toggle("breakpoint", marked.has(rowName(running, row.dataset.id)));
  }
  const total = lines.length + rows.length;
  Object.assign(root.querySelector("#debug-clear"), { hidden: !total, textContent: `Clear ${count(total, "breakpoint")}` });
}
