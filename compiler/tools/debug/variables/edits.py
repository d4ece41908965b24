"""What the journal holds about one step from a version of a function to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.ir.nodes import Instr
from compiler.ir.values import Value
from compiler.tools.debug.variables.effects import Trust
from compiler.tools.debug.variables.versions import Version


@dataclass
class Pass:
    """The two sets are known only for a pass that drops writes or shares slots."""

    name: str
    trust: Trust
    readers: set[Instr] = field(default_factory=set)  # the calls that write no memory
    private: set[Instr] = field(default_factory=set)  # the slots whose address does not escape


class Inlined(NamedTuple):
    call: Instr
    callee: Version
    copies: Mapping[Value, Value]


@dataclass
class Edits:
    replaced: dict[Value, Value] = field(default_factory=dict)
    moved: set[Instr] = field(default_factory=set)
    originals: dict[Instr, Instr] = field(default_factory=dict)  # of each copy
    inlined: list[Inlined] = field(default_factory=list)
    parts: dict[Instr, Mapping[int, Instr]] = field(default_factory=dict)  # of each split slot
    words: dict[Value, Sequence[Value]] = field(default_factory=dict)  # of each divided integer
    unwritten: dict[Instr, list[Value]] = field(default_factory=dict)  # slots, by a changed call
    promoted: set[Instr] = field(default_factory=set)

    def current(self, value: Value) -> Value:
        """What has taken its place by the end of the step."""
        for _ in self.replaced:  # a pass may replace a value by another, and that one back
            if value not in self.replaced:
                break
            value = self.replaced[value]
        return value
