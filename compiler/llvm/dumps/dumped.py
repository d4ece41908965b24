"""A function as it is read from one of LLVM's dumps, of IR or machine code: it has no ids yet."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from compiler.support.diagnostics import Span
from compiler.trace.rows import Origin, Row

NUMBERED = re.compile(r"%(\d+)(?![\w.$-])")  # a nameless value or block, or a virtual register


class Line(Struct, frozen=True, gc=False, cache_hash=True):
    text: str
    opcode: str
    defs: tuple[str, ...]
    uses: tuple[str, ...]
    source: int  # see origins.py

    def row(
        self, id_: int, span: Span | None, origins: tuple[Origin, ...] = (), variable: str = ""
    ) -> Row:
        return Row(id_, self.text, self.opcode, self.defs, self.uses, span, origins, variable)


class DumpedBlock(NamedTuple):
    label: str
    lines: list[Line]
    edges: list[tuple[str, str]]  # the target's label, and the edge's
    ir_label: str = ""  # of the block that a machine block came from
    with_numbers: Sequence[int] = ()  # the positions of IR's lines with a name like `%7` or `%.7`

    @property
    def home(self) -> str:
        """A name that lasts when LLVM renumbers machine blocks. Several may share it."""
        return self.ir_label or self.label


class Dumped(NamedTuple):
    name: str
    header: str
    blocks: list[DumpedBlock]
    footer: str = ""
    params: tuple[Line, ...] = ()
