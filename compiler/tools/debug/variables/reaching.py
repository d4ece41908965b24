"""Which definition of something with several reaches a row: a slot's stores, or a value's copies.

This is SSA construction that adds no phi. Where definitions meet, it looks for a phi that the code
has already and that merges the same values. If there is none, nothing holds the merged value.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping

from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.tools.debug.variables.versions import Version

_Definition = Value | Block | None  # a block stands for the merge at its start, None for no value


class Reaching:
    """`definitions` has each block's, by rising position. The phis are those of `version`."""

    def __init__(
        self,
        version: Version,
        definitions: Mapping[Block, list[tuple[int, Value]]],
        current: Callable[[Value], Value],
    ) -> None:
        self._version, self._tree = version, version.tree
        self._definitions, self._current = definitions, current
        self._joins: set[Block] = set()
        self._merged: dict[Block, Value | None] = {}
        self._at_starts: dict[Block, _Definition] = {}
        work = [block for block in definitions if block in self._tree]
        while work:
            fresh = set(self._tree.frontiers[work.pop()]) - self._joins
            self._joins |= fresh
            work += fresh

    def at(self, block: Block, position: int) -> tuple[bool, Value | None]:
        """Whether there is a definition, and the value that holds it, if one does."""
        own = self._definitions.get(block, [])
        if count := bisect_left(own, position, key=lambda each: each[0]):
            return True, own[count - 1][1]
        found = self._at_start(block) if block in self._tree else None
        if isinstance(found, Block):
            return True, self._merge(found)
        return found is not None, found

    def _at_start(self, block: Block) -> _Definition:
        if block not in self._at_starts:
            above = None if block in self._joins else self._tree.idom.get(block)
            merge = block if block in self._joins else None
            self._at_starts[block] = self._at_end(above) if above else merge
        return self._at_starts[block]

    def _at_end(self, block: Block) -> _Definition:
        own = self._definitions.get(block)
        return own[-1][1] if own else self._at_start(block)

    def _merge(self, join: Block) -> Value | None:
        if join not in self._merged:
            rows = self._version.rows
            candidates: list[Value] = [
                row for row in self._version.blocks[join] if rows[row].op is Op.PHI
            ]
            self._merged[join] = None  # while its inputs are merged, some of which lead back here
            for pred in self._tree.preds[join]:
                found = self._at_end(pred)
                if (value := self._merge(found) if isinstance(found, Block) else found) is not None:
                    candidates.append(self._current(value))
            self._merged[join] = next((c for c in candidates if self._holds(c, join)), None)
        return self._merged[join]

    def _holds(self, candidate: Value, join: Block) -> bool:
        """By induction over the run: what has been assumed of a merge holds at its next visit."""
        assumed = {(candidate, join)}
        work = [(candidate, join)]
        while work:
            value, block = work.pop()
            phi = self._version.rows.get(value) if isinstance(value, Instr) else None
            is_phi = phi is not None and phi.op is Op.PHI and phi.block is block
            for pred in self._tree.preds[block]:
                given = phi.args[phi.blocks.index(pred)] if phi and is_phi else value
                wanted = self._at_end(pred)
                if isinstance(wanted, Block):
                    if (given, wanted) not in assumed:
                        assumed.add((given, wanted))
                        work.append((given, wanted))
                elif wanted is None:  # what was never assigned reads as some constant
                    if not is_phi or isinstance(given, Instr):
                        return False
                elif self._current(wanted) is not given:
                    return False
        return True
