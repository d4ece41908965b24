"""The variables of C and C++ for the debugger, from the debug records in clang's IR."""

import re
from collections.abc import Iterable, Iterator

from compiler.frontend.c.metadata import Metadata
from compiler.frontend.c.places import Places
from compiler.frontend.llvm_ir.tokens import bare_name
from compiler.frontend.variables import Declarations, Declared
from compiler.trace.rows import Listing

_NAME = r'(?:"[^"]*"|[-\w$.]+)'
_DECLARE = re.compile(rf"\s*#dbg_declare\(ptr (%{_NAME}), (!\d+), !DIExpression\((.*?)\), ")
_LOCATION = re.compile(r" !dbg (!\d+)")
_GLOBAL = re.compile(rf"(?m)^@({_NAME}) = .* !dbg (!\d+)")
_STEP = re.compile(r"DW_OP_(\w+)(?:, (\d+))?")

_Statics = dict[str, list[tuple[int, Declared]]]  # by their scope, each with its line


def declarations(
    ir: str, places: Places, listings: Iterable[Listing], metadata: Metadata
) -> Declarations:
    """The spans of `listings`, the user's functions, must still be lines of `ir`."""
    lines, found = ir.split("\n"), Declarations()
    statics: _Statics = {}
    for symbol, ref in _GLOBAL.findall(ir):
        node = metadata.node(metadata.node(ref).get("var", ""))
        file = metadata.node(node.get("file", "")).get("filename", "<")
        if "name" in node and places.is_users(file):
            declared = Declared(node["name"], metadata.type(node["type"]), bare_name(symbol))
            scope = node.get("scope", "")
            is_local = metadata.node(scope)["kind"].startswith(("DISubprogram", "DILexical"))
            if is_local:
                statics.setdefault(scope, []).append((int(node.get("line", 0)), declared))
            else:
                found.globals.append(declared)
    for listing in listings:
        found.functions[listing.name] = _Function(listing, lines, metadata).variables(statics)
    return found


class _Function:
    def __init__(self, listing: Listing, lines: list[str], metadata: Metadata) -> None:
        assert listing.span
        self._lines, self._metadata, self._listing = lines, metadata, listing
        self._body = range(listing.span.line, lines.index("}", listing.span.line))
        header = _LOCATION.search(lines[self._body.start - 1])
        self._own = header[1] if header else ""
        self._scopes = self._scopes_by_line()
        self._rows = [(row.id, row.span.line - 1) for row in listing.rows() if row.span]

    def _scopes_by_line(self) -> dict[int, set[str]]:
        """A line without a location is in the scopes of the last one that had one."""
        scopes, current = {}, {self._own}
        for index in self._body:
            if location := _LOCATION.search(self._lines[index]):
                current, scope = set(), self._metadata.node(location[1]).get("scope", "")
                while scope and scope not in current:
                    current.add(scope)
                    scope = self._metadata.node(scope).get("scope", "") * (scope != self._own)
            elif not self._lines[index].startswith(" "):  # a label: control may come from anywhere
                current = {self._own}
            scopes[index] = current
        return scopes

    def _rows_in(self, scope: str, after: int) -> frozenset[int]:
        inside = ((id_, at) for id_, at in self._rows if scope in self._scopes.get(at, ()))
        return frozenset(id_ for id_, at in inside if at > after)

    def variables(self, statics: _Statics) -> list[Declared]:
        """In the order of their lines, since a later one hides an earlier one of its name."""
        found = []
        for scope in dict.fromkeys(s for own in self._scopes.values() for s in sorted(own)):
            for line, each in statics.get(scope, ()):
                rows = self._rows_in(scope, self._last_before(line, scope))
                found.append((line, Declared(each.name, each.type, each.address, rows)))
        for index in self._body:
            if record := _DECLARE.match(self._lines[index]):
                line = int(self._metadata.node(record[2]).get("line", 0))
                found += [(line, each) for each in self._variable(index, *record.groups())]
        return [each for _, each in sorted(found, key=lambda pair: pair[0])]

    def _last_before(self, line: int, scope: str) -> int:
        """The index before a scope's code reaches that line. A static has no record to say so."""
        for index in self._body:
            location = scope in self._scopes[index] and _LOCATION.search(self._lines[index])
            if location and int(self._metadata.node(location[1]).get("line", 0)) >= line:
                return index - 1
        return self._body.stop

    def _variable(self, index: int, slot: str, ref: str, expression: str) -> Iterator[Declared]:
        node, address = self._metadata.node(ref), self._id_of(slot)
        name = node.get("name", "")
        if address is None or not name or name.startswith("__"):  # such as `__range1`
            return
        path, offset = [], 0
        for operation, operand in _STEP.findall(expression):
            if operation == "deref":
                path.append(offset)
                offset = 0
            elif operation == "plus_uconst":
                offset += int(operand)
            else:
                return
        rows = self._rows_in(node["scope"], 0 if "arg" in node else index)
        yield Declared(name, self._metadata.type(node["type"]), address, rows, (*path,), offset)

    def _id_of(self, slot: str) -> int | None:
        """By its line, since a reader may rename a numbered value."""
        for id_, at in self._rows:
            if self._lines[at].startswith(f"  {slot} = "):
                return id_
        return next((param.id for param in self._listing.params if slot in param.defs), None)
