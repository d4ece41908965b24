"""The edits that cannot be told from comparing a function before and after a pass.

A module has a journal only while the debugger compiles it again, to follow the source's variables.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from compiler.ir.nodes import Function, Instr, Local
    from compiler.ir.values import Value


class Journal(Protocol):
    def replaced(self, old: Local, new: Value) -> None: ...

    def moved(self, instr: Instr) -> None: ...

    def copied(self, function: Function, copies: Mapping[Value, Value]) -> None:
        """Blocks of the function were copied, to run instead of the originals at times."""

    def inlined(self, call: Instr, callee: Function, copies: Mapping[Value, Value]) -> None: ...

    def split(self, slot: Instr, parts: Mapping[int, Instr]) -> None:
        """New slots now hold what this one did at those offsets."""

    def divided(self, integer: Local, words: Sequence[Value]) -> None:
        """These now hold an integer that fits no register, the lowest first."""

    def promoting(self, function: Function, slots: Sequence[Instr]) -> None:
        """These slots are about to become values. `checkpoint` follows when they have."""

    def checkpoint(self, function: Function) -> None:
        """The function is in SSA form, in the middle of a pass."""
