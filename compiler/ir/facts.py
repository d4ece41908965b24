"""Facts: what the source language guarantees of one instruction, beyond what its opcode means.

A run in which a fact is false is undefined. Only our own front ends state them, as metadata that
LLVM passes over, so pasted `nsw` and `!tbaa` still mean nothing here. Dropping a fact is always
right, and each method that edits an instruction drops it. docs/guide/ir.md lists them.
"""

from typing import NamedTuple

from compiler.ir.types import escape


class Fact(NamedTuple):
    name: str
    details: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        listed = ", ".join([f'!"{escape(detail.encode())}"' for detail in self.details])
        return f", !{self.name} !{{{listed}}}"


NO_WRAP, IN_ARRAY, NOT_NULL, SAME_TYPE = map(Fact, ("nowrap", "inarray", "notnull", "sametype"))
HOLDS = "holds"


def holds(*type_and_field: str) -> Fact:
    return Fact(HOLDS, type_and_field)


def are_apart(stored: Fact | None, loaded: Fact | None) -> bool:
    """Whether a load with the one fact cannot read what a store with the other wrote."""
    return bool(stored and loaded and any(map(str.__ne__, stored.details, loaded.details)))
