"""Takes the debug information out of clang's IR, as a map from its lines to the user's text.

The metadata is often most of the text, so this is also what keeps the IR's reader quick.
"""

import re
from functools import cache
from typing import NamedTuple

from compiler.frontend.c.places import Places
from compiler.frontend.llvm_ir.tokens import bare_name
from compiler.frontend.source_map import SourceMap
from compiler.support.diagnostics import Span

_NAME = r'(?:"[^"]*"|[-\w$.]+)'
_NODE = re.compile(r"\n!(\d+) = (?:distinct )?!DI(?:Local|Lex|Subp|File)(.*)")
_LOCATION = re.compile(
    r"\n!(\d+) = (?:distinct )?!DILocation\("
    r"line: (\d+)(?:, column: (\d+))?, scope: !(\d+)(?:, inlinedAt: !(\d+))?"
)
_FILE = re.compile(r"\bfile: !(\d+)")
_LINE = re.compile(r", line: (\d+)")
_TITLE = re.compile(r'\((?:file)?name: ("[^"]*")')
_SYMBOL = re.compile(rf"@({_NAME})\(")
_SUBPROGRAM = re.compile(r" !dbg !(\d+)")
_DECLARE = re.compile(rf"\s*#dbg_declare\(ptr (%{_NAME}), !(\d+), .*, !(\d+)\)")
_SLOT = re.compile(rf"  (?:(%{_NAME}) = alloca |store .*, ptr (%{_NAME}), align )")


class Definition(NamedTuple):
    """A function of the user's."""

    symbol: str
    name: str
    line: int


class DebugInfo:
    """`plain` is the IR without metadata. Every line of code keeps its number."""

    def __init__(self, ir: str, places: Places) -> None:
        code, _, metadata = ir.partition("\n\n!")
        self.map = SourceMap()
        self.definitions: list[Definition] = []
        self._places = places
        self._nodes: dict[str, str] = dict(_NODE.findall(metadata))
        self._locations = {found[0]: found for found in _LOCATION.findall(metadata)}
        self._span, self._file = cache(self._find_span), cache(self._find_file)
        self._lines = lines = code.split("\n")
        start = 0
        for index, line in enumerate(lines):
            if line[:1] == " ":
                continue
            if line.startswith("define "):
                start = index
            elif line == "}":
                self._function(start, index)
            elif line.startswith("declare !"):
                lines[index] = re.sub(r"(?<=^declare)(?: ![\w.]+ !\d+)+", "", line)
            elif line.startswith("@"):
                lines[index] = _split(line)[0]
        self.plain = "\n".join(lines) + "\n"

    def _function(self, start: int, end: int) -> None:
        header = self._lines[start]
        node = _SUBPROGRAM.search(header)
        self._lines[start] = re.sub(r"(?: ![\w.]+ !\d+)+(?= \{$)", "", header)
        spans, declared = self._body(start + 1, end)
        line = self._line_of(node[1]) if node else 0
        first = self._places.whole_line(line) if line else next(iter(spans.values()), None)
        if first is None:
            self.map.library.add(start + 1)
            return
        if node and line and (symbol := _SYMBOL.search(header)):
            self.definitions.append(Definition(bare_name(symbol[1]), self._title(node[1]), line))
        self.map.spans[start + 1] = first
        self.map.parameters[start + 1] = {
            slot.removesuffix(".addr"): name for slot, (name, _) in declared.items()
        }
        self._place_lines(range(start + 1, end), first, spans, declared)

    def _body(self, start: int, end: int) -> tuple[dict[int, Span], dict[str, tuple[str, Span]]]:
        """Strips the lines. Returns the spans by index, and each slot's variable."""
        spans, declared, lines = {}, {}, self._lines
        for index in range(start, end):
            line = lines[index]
            if line.startswith("    #dbg_"):
                lines[index] = ""
                if (record := _DECLARE.match(line)) and (span := self._span(record[3])):
                    declared[record[1]] = (self._title(record[2]), span)
            elif "!" in line:
                lines[index], attached = _split(line)
                if attached.startswith(", !dbg") and (
                    span := self._span(attached[8:].partition(",")[0])
                ):
                    spans[index] = span
        return spans, declared

    def _place_lines(
        self, body: range, last: Span, spans: dict[int, Span], declared: dict[str, tuple[str, Span]]
    ) -> None:
        """A line without a location, such as a label or a phi, takes that of the next."""
        placed, header = self.map.spans, last
        waiting: list[int] = []
        for index in body:
            line, span = self._lines[index], spans.get(index)
            if span:
                last = span
            elif slot := _SLOT.match(line):  # a variable's slot, or a parameter's way into it
                name, span = declared.get(slot[1] or slot[2]) or ("", header if slot[1] else last)
                if name and slot[1]:
                    self.map.variables[index + 1] = name
            elif line.startswith(("  br ", "  unreachable", "  ret ")):
                span = last
            waiting.append(index + 1)
            if span:
                for number in waiting:
                    placed[number] = span
                waiting.clear()
        placed.update(dict.fromkeys(waiting, last))

    def _find_span(self, node: str) -> Span | None:
        if node not in self._locations:
            return None
        _, line, column, scope, inlined_at = self._locations[node]
        if number := self._places.line(self._file(scope), int(line)):
            return self._places.token(number, int(column or 0))
        return self._span(inlined_at) if inlined_at else None

    def _find_file(self, scope: str) -> str:
        file = _FILE.search(self._nodes.get(scope, ""))
        return self._title(file[1]) if file else "<unknown>"

    def _line_of(self, node: str) -> int:
        line = _LINE.search(self._nodes.get(node, ""))
        return self._places.line(self._file(node), int(line[1])) if line else 0

    def _title(self, node: str) -> str:
        title = _TITLE.search(self._nodes.get(node, ""))
        return bare_name(title[1]) if title else ""


def _split(line: str) -> tuple[str, str]:
    """The line, and the metadata that is attached to it."""
    at = line.find(", !", line.rfind('"') + 1)
    return (line, "") if at < 0 else (line[:at], line[at:])
