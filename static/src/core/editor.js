// The CodeMirror editor, and the marks that the rest of the page puts on the source.
// A span is [line, column, endLine, endColumn], from 1, with columns in code points.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, RangeSet, StateEffect, StateField, Transaction } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, highlightSpecialChars, keymap, lineNumberMarkers, lineNumbers } from "@codemirror/view";
import { boot } from "./boot.js";
import { byId } from "./dom.js";
import { highlighting, languageNamed, showInControls } from "./languages.js";

/** Dispatches "edit" (by the user; `detail` says if by pasting), and "cursor", "hover" and "number" (a click on one) with a line number as `detail`. */
export const editorEvents = new EventTarget();
const emit = (name, detail) => void editorEvents.dispatchEvent(new CustomEvent(name, { detail }));

const byPage = Annotation.define();
const language = new Compartment();
const writing = new Compartment();

function layer(facet = EditorView.decorations) {
  const effect = StateEffect.define();
  const field = StateField.define({
    create: () => Decoration.none,
    update: (marks, change) => change.effects.find((e) => e.is(effect))?.value ?? marks.map(change.changes),
    provide: (self) => facet.from(self),
  });
  return { field, show: (ranges) => view.dispatch({ effects: effect.of(RangeSet.of(ranges, true)) }) };
}

const layers = { selected: layer(), hovered: layer(), heat: layer(), remarks: layer(), running: layer(), breakpoints: layer(lineNumberMarkers) };
const breakpoint = Object.assign(new GutterMarker(), { elementClass: "number-breakpoints" });

function report(change) {
  if (change.transactions.some((t) => t.annotation(byPage))) return;
  if (change.docChanged) emit("edit", change.transactions.some((t) => t.isUserEvent("input.paste")));
  else if (change.transactions.some((t) => t.isUserEvent("select"))) {
    emit("cursor", change.state.doc.lineAt(change.state.selection.main.head).number);
  }
}

const view = new EditorView({
  parent: byId("editor"),
  extensions: [
    EditorView.cspNonce.of(document.querySelector("script[nonce]")?.nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": "Source program", tabindex: "0" }),
    EditorState.tabSize.of(4),
    indentUnit.of("    "),
    lineNumbers({ domEventHandlers: { click: (_, { from }) => emit("number", view.state.doc.lineAt(from).number) } }),
    highlightSpecialChars({ addSpecialChars: /\u00a0/g }),
    history(),
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    search({ top: true }),
    language.of(languageNamed(boot.language)),
    writing.of([]),
    highlighting,
    Object.values(layers).map(({ field }) => field),
    keymap.of([
      { key: "Mod-Enter", run: () => true }, // the page's key for Run
      ...closeBracketsKeymap,
      ...defaultKeymap,
      ...searchKeymap,
      ...historyKeymap,
      indentWithTab,
    ]),
    EditorView.updateListener.of(report),
    EditorView.domEventHandlers({
      drop: (event) => event.dataTransfer.files.length > 0, // sources.js replaces the whole text
      mouseleave: () => emit("hover", null),
      mousemove({ clientY }) {
        const block = view.lineBlockAtHeight(clientY - view.documentTop);
        const inside = clientY - view.documentTop <= block.bottom;
        emit("hover", inside ? view.state.doc.lineAt(block.from).number : null);
      },
    }),
  ],
});

let spelled = {}; // a long text takes a while to put together

export function getSource() {
  const { doc } = view.state;
  if (spelled.doc !== doc) spelled = { doc, text: doc.toString() };
  return spelled.text;
}

export const focusEditor = () => view.focus();

/** Replace the text without announcing an edit. If it is `undoable`, Undo brings the old text back. */
export function showSource(text, { undoable = true } = {}) {
  if (text === getSource()) return;
  view.dispatch({
    changes: { from: 0, to: view.state.doc.length, insert: text },
    selection: { anchor: 0 },
    scrollIntoView: true,
    annotations: [byPage.of(true), Transaction.addToHistory.of(undoable), isolateHistory.of("full")],
  });
  showDiagnostics([]);
}

export function setReadOnly(readOnly) {
  view.dispatch({ effects: writing.reconfigure(EditorState.readOnly.of(readOnly)) });
}

export function showLanguage(name) {
  if (name) showInControls(name);
  if (language.get(view.state) === languageNamed(name)) return;
  view.dispatch({ effects: language.reconfigure(languageNamed(name)) });
}

function lineAt(number) {
  return view.state.doc.line(Math.max(1, Math.min(number, view.state.doc.lines)));
}

/** CodeMirror counts UTF-16 units, so a character beyond U+FFFF is two. */
function offset(number, column) {
  const { from, text } = lineAt(number);
  return from + Array.from(text).slice(0, Math.max(0, column - 1)).join("").length;
}

function range([line, column, endLine, endColumn]) {
  const from = offset(line, column);
  return { from, to: Math.max(from, offset(endLine, endColumn)) };
}

export function showDiagnostics(diagnostics) {
  const marks = diagnostics.map(({ span, severity, message, label, help }) => ({
    ...range(span),
    severity: severity === "notice" ? "info" : severity,
    message: [message, label, help && `help: ${help}`].filter(Boolean).join("\n"),
  }));
  view.dispatch(setDiagnostics(view.state, marks));
}

export function goTo(span) {
  const { from } = range(span);
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
  view.focus();
}

/** Bring a line to the top, unless it is in sight. */
export function scrollSource(line) {
  const { from } = lineAt(line);
  const top = view.lineBlockAt(from).top - view.scrollDOM.scrollTop;
  if (top >= 0 && top < view.scrollDOM.clientHeight * 0.8) return;
  view.dispatch({ effects: EditorView.scrollIntoView(from, { y: "start", yMargin: 24 }) });
}

/** Light a span, or with a lone [line] that line, as "selected" or "hovered". */
export function markSource(kind, span, { reveal = false } = {}) {
  if (!span || span[0] > view.state.doc.lines) return layers[kind].show([]);
  const start = lineAt(span[0]).from;
  const marks = [Decoration.line({ class: `line-${kind}` }).range(start)];
  if (span.length === 4) {
    const { from, to } = range(span);
    if (from < to) marks.push(Decoration.mark({ class: `span-${kind}` }).range(from, to));
  }
  layers[kind].show(marks);
  if (reveal) view.dispatch({ effects: EditorView.scrollIntoView(start, { yMargin: 60 }) });
}

/** Mark the debugger's "running" line, or the lines that have "breakpoints". */
export function classifyLines(kind, lines, { reveal = false } = {}) {
  const starts = lines.filter((line) => line >= 1 && line <= view.state.doc.lines).map((line) => lineAt(line).from);
  const mark = kind === "running" ? Decoration.line({ class: "line-running" }) : breakpoint;
  layers[kind].show(starts.map((from) => mark.range(from)));
  if (reveal && starts.length) view.dispatch({ effects: EditorView.scrollIntoView(starts[0], { yMargin: 60 }) });
}

/** `lines` is a list of [line, attributes]; `kind` is "heat" or "remarks". */
export function shadeSource(lines, kind = "heat") {
  const present = lines.filter(([line]) => line >= 1 && line <= view.state.doc.lines);
  layers[kind].show(present.map(([line, attributes]) => Decoration.line({ attributes }).range(lineAt(line).from)));
}
