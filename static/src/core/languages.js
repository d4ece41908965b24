// Highlighting in the editor, by each language's rules (compiler/frontend/languages.py).
// The classes are those of the server's listings (app/rendering/markup.py).

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import { boot } from "./boot.js";
import { byId } from "./dom.js";

function nextToken(rules, stream) {
  for (const [pattern, style] of rules) if (stream.match(pattern)) return style;
  stream.next();
  return null;
}

function blockComment(stream, nesting, nests) {
  do {
    if ((nests || !nesting.comments) && stream.match("/*")) nesting.comments++;
    else if (stream.match("*/")) nesting.comments--;
    else stream.next();
  } while (nesting.comments && !stream.eol());
  return "comment";
}

function define(language) {
  const rules = language.rules.map(([pattern, style]) => [new RegExp(`^(?:${pattern})`), style]);
  return StreamLanguage.define({
    startState: () => ({ comments: 0, brackets: 0 }),
    token(stream, nesting) {
      if (language.block_comments && (nesting.comments || stream.match("/*", false))) {
        return blockComment(stream, nesting, language.comments_nest);
      }
      if (stream.eat(/[{[(]/)) nesting.brackets++;
      else if (stream.eat(/[}\])]/)) nesting.brackets--;
      else if (!stream.eatSpace()) return nextToken(rules, stream);
      return null;
    },
    indent: (nesting, text, { unit }) => Math.max(0, nesting.brackets - /^[}\])]/.test(text)) * unit,
    languageData: { commentTokens: { line: language.line_comment }, indentOnInput: /^\s*[}\])]$/ },
  });
}

const languages = new Map(Object.entries(boot.highlighting).map(([name, rules]) => [name, define(rules)]));
const PLAIN = [];

/** A link can outlive a plugin's language, whose text is then left plain. */
export const languageNamed = (name) => languages.get(name) ?? PLAIN;

/** Name the language above the editor, and hide the options that cannot apply to it. */
export function showInControls(name) {
  const choice = byId("languages").querySelector(`[data-language="${CSS.escape(name)}"]`);
  byId("language").textContent = choice?.textContent ?? name;
  const foreign = boot.foreignOptions[name] ?? [];
  for (const field of byId("header").querySelectorAll("[data-state]")) {
    field.closest(".option, .segmented")?.classList.toggle("foreign", foreign.includes(field.dataset.state));
  }
  byId("edit-passes").classList.toggle("foreign", foreign.includes("passes"));
}

export const highlighting = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.keyword, class: "k" },
    { tag: tags.typeName, class: "t" },
    { tag: tags.number, class: "n" },
    { tag: tags.string, class: "s" },
    { tag: tags.comment, class: "c" },
    { tag: tags.macroName, class: "g" },
    { tag: tags.labelName, class: "l" },
  ]),
);
