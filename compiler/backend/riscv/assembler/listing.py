"""The rows of the `asm` stage: the user's own instructions, in functions and blocks."""

from collections import Counter
from itertools import count

from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.flow import Block, Flow, Function
from compiler.backend.riscv.assembler.implicit import Implicit
from compiler.backend.riscv.assembler.layout import Item
from compiler.backend.riscv.assembler.symbols import Symbols
from compiler.driver.context import Context
from compiler.frontend.assembly.program import Label
from compiler.frontend.assembly.statements import split_operands
from compiler.link.objects import CodeRow, Definition, ObjectCode
from compiler.trace.rows import BlockRows, Edge, Listing, Row

_UNNAMED = "(no label)"
_FAR = "its target is over 4 KiB away, or in another section, so it takes a longer form"


class Lister:
    """Also fills `code.rows`, and marks the functions among its symbols."""

    def __init__(self, flow: Flow, symbols: Symbols, code: ObjectCode, ctx: Context) -> None:
        self._flow, self._symbols, self._code, self._ctx = flow, symbols, code, ctx
        self._implicit = Implicit(flow) if ctx.recorder else None
        self._made_labels: Counter[int] = Counter()

    def listing(self, function: Function) -> Listing:
        label, first, last = function.label, function.items[0], function.items[-1]
        self._name = self._symbols.name(label.name) if label else _UNNAMED
        self._ids = count(len(function.blocks))
        symbol = self._code.symbols.setdefault(self._name, Definition("text", first.offset))
        symbol.size = last.offset + last.size - first.offset
        symbol.is_function = True
        ids = {block: id_ for id_, block in enumerate(function.blocks)}
        blocks = [self._block(block, ids, label) for block in function.blocks]
        header = label.statement.text if label else ""
        return Listing(self._name, header, blocks, span=first.piece.statement.span)

    def _block(self, block: Block, ids: dict[Block, int], entry: Label | None) -> BlockRows:
        label, labels = "", ""
        rows: list[Row] = []
        for item in block.items:
            piece = item.piece
            if not isinstance(piece, Label):
                rows.append(self._row(item, labels))
                labels = ""
            elif piece is entry or not self._is_shown(piece):
                continue
            elif label or rows:
                labels += f"{piece.statement.text} "  # it starts no block, so it shares a row
            else:
                label = piece.statement.name
        if labels:
            rows.append(Row(next(self._ids), labels.strip()))
        span = block.items[0].piece.statement.span
        edges = [Edge(ids[to], words) for to, words in block.successors]
        return BlockRows(ids[block], label or self._label_for(span.line), rows, edges, span)

    def _is_shown(self, label: Label) -> bool:
        """Compilers leave many labels that only their debugging information uses."""
        return label.name in self._flow.mentioned or not label.name.startswith(".L")

    def _label_for(self, line: int) -> str:
        """The graphs need a name for each block."""
        self._made_labels[line] += 1
        return f".Lline{line}" + f"${self._made_labels[line]}" * (self._made_labels[line] > 1)

    def _row(self, item: Item, labels: str) -> Row:
        (name, operands, span, _), id_ = item.piece.statement, next(self._ids)
        if item.size:
            self._code.rows.append(CodeRow(item.offset, item.size, self._name, id_, span.line))
        if item.is_far:
            self._ctx.remark_row(self._name, id_, _FAR, span)
        defs, uses = self._implicit.registers(item) if self._implicit else ([], [])
        text = f"{labels}{name} {', '.join(split_operands(operands))}".rstrip()
        return Row(id_, text, name.lower(), _names(defs), _names(uses), span)


def _names(registers: list[int]) -> tuple[str, ...]:
    return tuple(isa.REGISTER_NAMES[each] for each in registers if each != isa.ZERO)
