"""The two functions that a proof is about."""

from typing import NamedTuple

from compiler.ir.nodes import Function


class Pair(NamedTuple):
    before: Function
    after: Function
    stage: str = (
        ""  # the name of the stage between them; empty for two programs, which share no ids
    )
