"""Reads clang's dump of the syntax tree, and keeps what comes from the user's file.

    `-FunctionDecl 0x5581 <main.c:3:1, line:5:1> line:3:5 used twice 'int (int)'
      |-ParmVarDecl 0x5590 <col:11, col:15> col:15 used x 'int'

A position leaves out the file and the line if they are those of the position before it. Inside a
macro it is the place of the token in the macro's definition.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from compiler.frontend.c.debug_info import Definition
from compiler.frontend.c.places import Places
from compiler.support.diagnostics import Span
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import INDENT, TYPE_MARK, BlockRows, Listing, Row

# `file:line`, which may be left out, and the column. An invalid place has neither.
_POSITION = r"(?:(?:col|((?:[^<>:,']++|<[a-z -]+>):\d++)):(\d++)|<invalid sloc>)"
_NODE = re.compile(
    r"\n([ |`]*+)-(?:[a-z_]++: )?(\w++)(?: (?:parent |prev )?0x[0-9a-f]++)*+"
    rf"(?: <{_POSITION}(?:, {_POSITION})?>(?: {_POSITION})?)?(.*)"
)
_DECLARATION = re.compile(r"\n[|`]-[^\n']*")
_TYPED = re.compile(r"([^'\"]*)'([^']*)'(?::'[^']*')?( lvalue| xvalue)?(.*)")
_NOISE = re.compile(r" (?:0x[0-9a-f]{6,}|used|referenced|cinit|non_odr_use_\w+)\b")
_NAMED = re.compile(r" \w+ '([^']*)'")
_METHODS = ("CXXMethodDecl", "CXXConversionDecl", "CXXConstructorDecl", "CXXDestructorDecl")
_FUNCTIONS = {"FunctionDecl", *_METHODS}
_BOUNDING = {*_FUNCTIONS, "CompoundStmt"}
_DEEPEST = 100
_LONGEST = 200
_MOST_INSTANCES = 4

_Node = tuple[int, str, str, Span | None]  # its depth, kind, text and span
_NOWHERE = (0, 0)  # as a position, which is a line of the user's text and a column in bytes
_ALL = 1 << 31


class Tree:
    def __init__(self, dump: str, places: Places) -> None:
        self._places = places
        self._file = "<none>"
        self._nodes: list[_Node] = []
        self._functions_at: defaultdict[int, list[int]] = defaultdict(list)  # by their names' line
        self._functions_named: defaultdict[str, list[int]] = defaultdict(list)
        self._read(dump)

    def _read(self, dump: str) -> None:
        nodes, move_to, token = self._nodes, self._move_to, self._places.token
        line = 0  # of the latest position
        everywhere = range(1, _ALL)
        lines: dict[int, range] = {}  # those of the latest node at each depth
        skipped = 0  # nodes this deep are left out
        function = _ALL  # the depth of the outermost function around the node
        for node in _NODE.findall(dump):
            prefix, kind, at, column, end_at, end_column, name_at, name_column, rest = node
            depth = len(prefix) // 2
            line = move_to(at) if at else line
            start = (line, int(column)) if column else _NOWHERE
            line = move_to(end_at) if end_at else line
            end = (line, int(end_column)) if end_column else start
            line = move_to(name_at) if name_at else line
            if depth == 0:
                is_users = ((name_column and line) or start[0]) and not rest.startswith(" implicit")
                skipped = _ALL if is_users else 0
            elif depth <= skipped:
                skipped = depth if kind == "DefinitionData" else _ALL
            if depth >= skipped:
                continue
            if depth <= function:
                function = depth if kind in _FUNCTIONS else _ALL
            if function == _ALL:  # the preamble is plain text, and a large table is most of it
                lines[depth] = everywhere
                nodes.append((depth, kind, _describe(kind, rest), None))
                continue
            # An end that lies outside the parent is in a macro's definition.
            lines[depth] = within = lines.get(depth - 1, everywhere)
            span = token(*start) if start[0] in within else None
            if end > start and end[0] in within:
                if span and kind in _BOUNDING:
                    lines[depth] = range(start[0], end[0] + 1)
                span = span.to(token(*end)) if span else token(*end)
            text = _describe(kind, rest)
            if kind in _FUNCTIONS:
                self._functions_at[line if name_column else start[0]].append(len(nodes))
                self._functions_named[text.partition(" ")[2].partition(" ")[0]].append(len(nodes))
            nodes.append((depth, kind, text, span))

    def _move_to(self, place: str) -> int:
        """The line in the user's text for `main.c:3` or `line:3`, or 0 if it is elsewhere."""
        file, _, line = place.rpartition(":")
        if file != "line":
            self._file = file
        return self._places.line(self._file, int(line))

    def snapshot(self, definitions: Iterable[Definition]) -> Snapshot:
        """What belongs to no function, such as a type or a global, is the preamble."""
        found = [(subtrees, each) for each in definitions if (subtrees := self._subtrees(each))]
        listings, listed = [], set[int]()
        for subtrees, function in sorted(found, key=lambda pair: pair[0][0].start):
            rows = [row for subtree in subtrees for row in self._rows(subtree)]
            block = BlockRows(0, "", rows)
            listings.append(Listing(function.symbol, "", [block], span=rows[0].span))
            listed.update(*subtrees)
        rest = (node for index, node in enumerate(self._nodes) if index not in listed)
        preamble = "".join(f"{_indent(depth)}{text}\n" for depth, _, text, _ in rest)
        return Snapshot("tree", preamble, listings)

    def _subtrees(self, function: Definition) -> list[range]:
        """A template has a tree as it was written, and one for each instance."""
        name = re.sub(r"(?<=\w)(?<!operator)<.*", "", function.name)
        starts = self._functions_at.get(function.line, [])[: 16 * _MOST_INSTANCES]
        starts = [at for at in starts if f" {name} " in self._nodes[at][2]] or starts[:1]
        starts = starts or self._functions_named.get(name, [])  # a macro has written it
        return [self._subtree(at) for at in starts[: 1 + _MOST_INSTANCES]]

    def _subtree(self, start: int) -> range:
        nodes, depth = self._nodes, self._nodes[start][0]
        ends = (at for at in range(start + 1, len(nodes)) if nodes[at][0] <= depth)
        return range(start, next(ends, len(nodes)))

    def _rows(self, subtree: range) -> list[Row]:
        nodes = self._nodes[subtree.start : subtree.stop]
        top = nodes[0][0]
        return [
            Row(id_, _indent(depth - top) + text, kind, (), (), span)
            for id_, (depth, kind, text, span) in enumerate(nodes, subtree.start + 1)
        ]


def users_part(dump: str, places: Places) -> str:
    """Without most of the headers' declarations, which their first lines are enough to tell."""
    if places.renumbered:
        return dump
    kept, is_users = [], False
    declarations = list(_DECLARATION.finditer(dump))
    ends = [*(each.start() for each in declarations[1:]), len(dump)]
    for declaration, end in zip(declarations, ends, strict=False):
        is_users = f"{places.file}:" in declaration[0] or (is_users and "</" not in declaration[0])
        if is_users:
            kept.append(dump[declaration.start() : end])
    return "".join(kept)


@lru_cache(1 << 14)
def _describe(kind: str, rest: str) -> str:
    """`BinaryOperator '+' : int`, from clang's ` 'int' '+'`."""
    if kind != "StringLiteral":
        rest = _NOISE.sub("", rest)
    typed = _TYPED.fullmatch(rest)
    if not typed:
        return _short(kind + rest)
    before, type_, category, after = typed.groups()
    if kind == "DeclRefExpr" and (named := _NAMED.match(after)):
        after = f" {named[1]}"
    place = ", place" if category == " lvalue" else ""
    return f"{_short(kind + before.rstrip() + after)}{TYPE_MARK}{_short(type_)}{place}"


@lru_cache
def _indent(depth: int) -> str:
    return INDENT * min(depth, _DEEPEST)


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
