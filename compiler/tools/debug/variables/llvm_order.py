"""Which row of IR each of LLVM's instructions stands at, and which stores are out of step there.

At every level LLVM's code generator reorders the instructions between two calls, merges
neighbouring stores, and drops those that are overwritten.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from compiler.llvm.bridge.syntax import NAME, call_arguments
from compiler.tools.debug.variables.llvm_places import CODE_GENERATOR
from compiler.tools.debug.variables.terms import Gone
from compiler.trace.rows import BlockRows, Listing, Row

OUT_OF_STEP = Gone(f"unavailable: {CODE_GENERATOR} moved or dropped a store to it")

_BULK = re.compile(r"@(?:llvm\.)?mem(?:cpy|move|set)\b")
_POINTER = re.compile(rf"ptr (?:[\w(), ]*? )?([%@]{NAME})")


class LlvmOrder:
    def __init__(self, ir: Listing, code: Listing) -> None:
        self._name = ir.name
        self._ir_blocks = {block.id: block for block in ir.blocks}
        self._homes = {row.id: block for block in ir.blocks for row in block.rows}
        self._actions = {row.id: row for row in ir.rows() if row.opcode not in ("phi", "alloca")}
        self._addresses = {r.defs[0]: r for r in ir.rows() if r.opcode == "getelementptr"}
        self._places = {row.id: (b, at) for b in code.blocks for at, row in enumerate(b.rows)}
        calls = (self._origin(row) for row in code.rows() if row.opcode.startswith("call"))
        self._calls = {row.id for row in calls if row and row.opcode in ("call", "invoke")}

    def _origin(self, instr: Row) -> Row | None:
        is_own = instr.origins and instr.origins[0][0] == self._name
        return self._actions.get(instr.origins[0][1]) if is_own else None

    def row_at(self, instr: Row) -> Row | None:
        """What LLVM added, or brought from another block, counts as the next row that is in its
        place. A block that has none is at the end of its block of IR."""
        block, at = self._places[instr.id]
        origins = [*map(self._origin, block.rows)]
        own = [self._ir_blocks[id_] for _, id_ in block.origins[:1] if id_ in self._ir_blocks]
        homes = {each.id for each in own}
        homes |= {self._homes[id_].id for id_ in self._writing(block)}
        placed = [row if row and self._homes[row.id].id in homes else None for row in origins]
        ends = [each.rows[-1] for each in own]
        return next(filter(None, (*placed[at:], *placed[:at][::-1], *ends)), None)

    def _writing(self, block: BlockRows) -> dict[int, list[int]]:
        """For each call and store of the IR, the positions of the instructions that do it."""
        parts = defaultdict(list)
        for index, instr in enumerate(block.rows):
            if row := self._origin(instr):
                calls = row.id in self._calls and instr.opcode.startswith("call")
                if calls or (_is_store(row) and _may_store(instr)):
                    parts[row.id].append(index)
        return parts

    def out_of_step(self, instr: Row, row: Row) -> Iterator[Row]:
        """The stores that have not got as far at `instr` as they have at `row`, or are further."""
        block, at = self._places[instr.id]
        parts, rows = self._writing(block), self._homes[row.id].rows
        index = next(index for index, each in enumerate(rows) if each is row)
        before, after = map(self._stores_until_call, (rows[:index][::-1], rows[index:]))
        late = [w for w in before if w.id in parts and parts[w.id][-1] >= at]
        early = [w for w in after if w.id in parts and parts[w.id][0] < at]
        yield from late + early
        # A store without an instruction is dead, or is merged with another to the same object.
        made = [w for w in before + early if w.id in parts]
        pending, begun = {*map(self.root, late + after)}, {*map(self.root, made)}
        yield from (w for w in before if w.id not in parts and self.root(w) not in begun - pending)
        yield from (w for w in after if w.id not in parts and self.root(w) in begun)

    def _stores_until_call(self, rows: list[Row]) -> list[Row]:
        """A copy that became a call is among them, since it does not hold back other stores."""
        near = takewhile(lambda row: row.id not in self._calls or _is_store(row), rows)
        return [*filter(_is_store, near)]

    def root(self, store: Row) -> str:
        """The name of what its address is computed from."""
        operand = store.text if store.opcode == "store" else call_arguments(store.text)[0]
        names = _POINTER.findall(operand)
        name = names[-1] if names else ""
        for _ in self._addresses:
            base = name in self._addresses and _POINTER.search(self._addresses[name].text)
            if not base:
                break
            name = base[1]
        return str(name)


def _is_store(row: Row) -> bool:
    return row.opcode == "store" or (row.opcode == "call" and bool(_BULK.search(row.text)))


def _may_store(instr: Row) -> bool:
    code = instr.text.partition("#")[0]
    if instr.opcode.startswith("rep"):
        return True
    return ("[" in code or "(" in code) and not instr.defs
