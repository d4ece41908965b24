// Highlighting in the editor. The classes are those of the server's listings (app/rendering/markup.py).

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

const words = (list) => new RegExp(`^(?:${list.replaceAll(" ", "|")})\\b(?![.$-]\\w*:)`);

const RX = [
  [/^\/\/.*/, "comment"],
  [/^r(#*)".*?"\1|^"(?:\\.|[^"\\])*"?|^'(?:\\.[^']*|[^'\\])'/, "string"],
  [/^#!?\[.*?\]/, "comment"],
  [words("as break const continue else enum fn if impl let loop mut return self struct use while"), "keyword"],
  [/^(?:true|false|\d\w*)\b/, "number"],
  [/^(?:[iu](?:\d+|size)|bool|char|str|[A-Z]\w*)\b/, "typeName"],
  [/^\w+(?=\s*\()/, "macroName"],
  [/^\w+/, null],
];

const LLVM = [
  [/^;.*/, "comment"],
  [/^c?"[^"]*"?/, "string"],
  [/^[!#][\w.]*/, "comment"],
  [/^@(?:"[^"]*"|[\w.$-]+)/, "macroName"],
  [/^%(?:"[^"]*"|[\w.$-]+)/, null],
  [/^[\w.$-]+:/, "labelName"],
  [/^(?:-?\d[\w.+]*|true|false|null|undef|poison|zeroinitializer)\b/, "number"],
  [words("i\\d+ ptr void label float double x"), "typeName"],
  [/^\w+/, "keyword"],
];

function nextToken(rules, stream) {
  for (const [pattern, style] of rules) if (stream.match(pattern)) return style;
  stream.next();
  return null;
}

function blockComment(stream, nesting) {
  do {
    if (stream.match("/*")) nesting.comments++;
    else if (stream.match("*/")) nesting.comments--;
    else stream.next();
  } while (nesting.comments && !stream.eol());
  return "comment";
}

function define(rules, lineComment) {
  return StreamLanguage.define({
    startState: () => ({ comments: 0, brackets: 0 }),
    token(stream, nesting) {
      if (rules === RX && (nesting.comments || stream.match("/*", false))) {
        return blockComment(stream, nesting);
      }
      if (stream.eat(/[{[(]/)) nesting.brackets++;
      else if (stream.eat(/[}\])]/)) nesting.brackets--;
      else if (!stream.eatSpace()) return nextToken(rules, stream);
      return null;
    },
    indent: (nesting, text, { unit }) => Math.max(0, nesting.brackets - /^[}\])]/.test(text)) * unit,
    languageData: { commentTokens: { line: lineComment }, indentOnInput: /^\s*[}\])]$/ },
  });
}

export const languages = { rx: define(RX, "//"), llvm: define(LLVM, ";") };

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
