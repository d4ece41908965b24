"""Encodes the laid-out program: its bytes, its symbols, and the relocations left to the linker."""

import re
from collections.abc import Hashable
from typing import cast

from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.expansion import Step
from compiler.backend.riscv.assembler.layout import NOP, Item, not_a_number
from compiler.backend.riscv.assembler.symbols import Symbols
from compiler.backend.riscv.encode import word
from compiler.backend.riscv.expand import JUMP_REACH
from compiler.frontend.assembly.data import integer_bytes
from compiler.frontend.assembly.program import Alignment, Data, Fixup, Program
from compiler.frontend.assembly.program import Section as InputSection
from compiler.frontend.assembly.statements import AssemblyError, quoted
from compiler.ir.arith import signed
from compiler.ir.layout import align_up
from compiler.link.objects import ObjectCode, Relocation, Section, SectionName
from compiler.targets import TARGETS, TargetName

# The relocation for each modifier, by the operand that it may stand in. A thread's variables are
# ordinary ones here, so their offsets are their addresses.
_RELOCATIONS = {
    "lui": {"hi": "HI20", "tprel_hi": "HI20"},
    "auipc": {"pcrel_hi": "PCREL_HI20", "got_pcrel_hi": "PCREL_HI20", "CALL": "CALL_PLT"},
    "i": {"lo": "LO12_", "tprel_lo": "LO12_", "pcrel_lo": "PCREL_LO12_", "PAIR": "PCREL_LO12_"},
}
_CALL_TABLE = re.compile(r"\.(preinit|init|fini)_array(?:\.(\d{1,9}))?")
_MOST_CALLS = 65_536  # in one such table
_NOP = word(NOP.op, NOP.defs, NOP.uses).to_bytes(4, "little")


def make_object(
    program: Program, items: list[Item], symbols: Symbols, target: TargetName
) -> ObjectCode:
    return _Encoder(program, symbols, target).encode(items)


class _Encoder:
    def __init__(self, program: Program, symbols: Symbols, target: TargetName) -> None:
        self._program, self._symbols = program, symbols
        self._bits = 8 * TARGETS[target].word_bytes
        self._code = ObjectCode(target, {}, symbols.definitions, [])
        self._contents: dict[SectionName, bytearray] = {"text": bytearray()}
        self._got: dict[tuple[str, int], int] = {}  # the offset in `rodata` of each address's slot
        self._line = 0  # of what is being encoded
        self._highs: set[int] = set()  # where the `%pcrel_hi`s are
        self._lows: list[tuple[Relocation, int, Item]] = []  # each with the offset of its high half

    def encode(self, items: list[Item]) -> ObjectCode:
        code = self._code
        for section in self._program.sections.values():
            if section.home != "nowhere" and (section.pieces or section.home == "text"):
                self._add_section(section, section.home)
        text = self._contents["text"]
        for item in items:
            text += _padding(item.offset - len(text), None)
            try:
                text += self._item(item)
            except AssemblyError as error:
                raise error.at(item.piece.statement.span) from None
        text += bytes(align_up(code.sections["text"].size, 4) - len(text))
        for relocation, high, item in self._lows:
            if high not in self._highs:
                problem = "`%pcrel_lo` needs the label of an `auipc` that has a `%pcrel_hi`"
                raise AssemblyError(problem).at(item.piece.statement.span)
            code.relocations.append(relocation)
        for name, contents in self._contents.items():
            code.sections[name].data, code.sections[name].size = bytes(contents), len(contents)
        self._list_call_tables()
        return code

    def _add_section(self, section: InputSection, home: SectionName) -> None:
        output = self._code.sections.setdefault(home, Section(b"", 0, 1))
        output.size, output.align = section.start + section.size, max(output.align, section.align)
        if home in ("text", "bss"):
            return
        contents = self._contents.setdefault(home, bytearray())
        contents += bytes(section.start - len(contents))
        for piece in section.pieces:
            if isinstance(piece, Data):
                contents += self._data(piece, home, len(contents))
            elif isinstance(piece, Alignment):
                contents += bytes([piece.fill or 0]) * piece.padding(len(contents))

    def _item(self, item: Item) -> bytes:
        piece, steps, at = item.piece, item.steps, item.offset
        self._line = piece.statement.span.line
        if isinstance(piece, Data):
            return self._data(piece, "text", at)
        if isinstance(piece, Alignment):
            return _padding(item.size, piece.fill)
        if steps and at % 4:
            raise AssemblyError(
                "this instruction is not at a multiple of 4 bytes", "write `.balign 4` before it"
            )
        if item.is_far:
            self._symbols.check_jump(steps[0])
            skip = Step(isa.OPPOSITE[steps[0].op], (), steps[0].uses, 8)
            steps = [skip, steps[0]._replace(op="jal", defs=(isa.ZERO,), uses=())]
        words = (
            word(step.op, step.defs, step.uses, self._immediate(step, at + 4 * n, item), step.mode)
            for n, step in enumerate(steps)
        )
        return b"".join(each.to_bytes(4, "little") for each in words)

    def _immediate(self, step: Step, at: int, item: Item) -> int:
        if not step.field:
            return cast(int, step.value)
        if step.modifier:
            return self._modified(step, at, item)
        if step.field == "l":
            return self._distance(step, at)
        number, addresses = self._symbols.located(step.value)
        if addresses:
            raise not_a_number(step.value, self._program, "use `%hi` and `%lo`, or `la`")
        if step.field == "i" and number >> self._bits - 1 == 1:  # such as 0xfffffff0, on RV32
            number = signed(number, self._bits)
        shifts = range(32 if step.op in isa.WORD_OPS else self._bits)
        allowed = {"i": range(-2048, 2048), "u": range(1 << 20), "h": shifts}[step.field]
        if number not in allowed:
            limits = f"`{step.op}` takes {allowed[0]} to {allowed[-1]}"
            hint = "put it in a register with `li`" if step.field == "i" else ""
            raise AssemblyError(f"{number} is out of range: {limits}", hint)
        return number

    def _distance(self, step: Step, at: int) -> int:
        self._symbols.check_jump(step)
        symbol, addend = self._symbols.reference(step.value)
        offset = self._symbols.in_text(symbol, addend)
        if offset is None:
            self._relocate("text", at, "JAL", symbol, addend)
            return 0
        if not -JUMP_REACH <= offset - at < JUMP_REACH:
            raise AssemblyError("this label is over 1 MiB away", "use `call`, `tail` or `jump`")
        if offset % 4:
            raise AssemblyError(
                "this label is not at a multiple of 4 bytes", "write `.balign 4` before it"
            )
        return offset - at

    def _modified(self, step: Step, at: int, item: Item) -> int:
        modifier, allowed = step.modifier, _RELOCATIONS.get(step.op, _RELOCATIONS["i"])
        if modifier not in allowed:
            choices = " or ".join(f"`%{name}`" for name in allowed if name.islower())
            raise AssemblyError(
                f"`{step.op}` cannot take {quoted('%' + modifier)}", f"it takes {choices}"
            )
        kind = allowed[modifier] + "IS"[step.op in isa.STORES] * (step.field == "i")
        if modifier in ("hi", "lo"):
            number, addresses = self._symbols.located(step.value)
            high, low = isa.split_immediate(number)
            if not addresses:
                return high >> 12 & 0xFFFFF if modifier == "hi" else low
        if modifier in ("pcrel_lo", "PAIR"):
            self._pair(step, at, kind, item)
            return 0
        if modifier == "CALL":
            self._symbols.check_jump(step)
        symbol, addend = self._symbols.reference(step.value)
        if modifier == "got_pcrel_hi":
            symbol, addend = self._symbols.base("rodata"), self._got_slot(symbol, addend)
        if kind == "PCREL_HI20":
            self._highs.add(at)
        self._relocate("text", at, kind, symbol, addend)
        return 0

    def _pair(self, step: Step, at: int, kind: str, item: Item) -> None:
        """The linker takes these last, so that their high halves are known."""
        symbols, high = self._symbols, at - 4
        if step.modifier == "pcrel_lo":
            number, addresses = symbols.located(step.value)
            high = number if addresses == {symbols.base("text"): 1} else -1
        self._lows.append(
            (Relocation("text", at, f"R_RISCV_{kind}", symbols.mark(high)), high, item)
        )

    def _got_slot(self, symbol: str, addend: int) -> int:
        """Position-independent code loads addresses from a table."""
        if (symbol, addend) not in self._got:
            size, contents = self._bits // 8, self._contents.setdefault("rodata", bytearray())
            section = self._code.sections.setdefault("rodata", Section(b"", 0, 1))
            section.align = max(section.align, size)
            at = self._got[symbol, addend] = align_up(len(contents), size)
            contents += bytes(at + size - len(contents))
            self._relocate("rodata", at, str(self._bits), symbol, addend)
        return self._got[symbol, addend]

    def _data(self, data: Data, home: SectionName, start: int) -> bytes:
        contents = bytearray(data.contents)
        for fixup in data.fixups:
            places = range(start + fixup.offset, start + data.size, len(contents))
            try:
                filled = integer_bytes(self._fix(fixup, home, places), fixup.size)
            except AssemblyError as error:
                raise error.at(fixup.span) from None
            contents[fixup.offset : fixup.offset + fixup.size] = filled
        return bytes(contents) * data.copies

    def _fix(self, fixup: Fixup, home: SectionName, places: range) -> int:
        """The datum's value, or 0 if the linker must fill in each of its copies."""
        number, addresses = self._symbols.located(fixup.expression)
        if not addresses:
            return number
        if fixup.size not in (4, self._bits // 8):
            raise not_a_number(
                fixup.expression, self._program, f"an address takes {self._bits // 8} bytes"
            )
        self._line = fixup.span.line
        own: Hashable = self._symbols.base(home)
        # As in `label - table`, in that table's section.
        is_relative = fixup.size == 4 and addresses.get(own) == -1
        symbol, addend = self._symbols.reference(fixup.expression, own if is_relative else None)
        kind = "32_PCREL" if is_relative else str(8 * fixup.size)
        for at in places:
            self._relocate(home, at, kind, symbol, addend + at * is_relative)
        return 0

    def _relocate(self, home: SectionName, at: int, kind: str, symbol: str, addend: int) -> None:
        if symbol not in self._code.symbols:
            self._code.first_uses.setdefault(symbol, self._line)
        self._code.relocations.append(Relocation(home, at, f"R_RISCV_{kind}", symbol, addend))

    def _list_call_tables(self) -> None:
        """In GNU ld's order: by priority, and destructors from the last backward."""
        tables, size = [], self._bits // 8
        for section in self._program.sections.values():
            if found := _CALL_TABLE.fullmatch(section.name):
                if section.size > _MOST_CALLS * size:
                    problem = f"{quoted(section.name)} is over the limit of {_MOST_CALLS:,} entries"
                    raise AssemblyError(problem).at(section.pieces[-1].statement.span)
                priority = -1 if found[1] == "preinit" else int(found[2] or 1 << 16)
                tables.append((priority, section.start, section.size, found[1]))
        for _, start, length, kind in sorted(tables):
            slots = self._code.destructors if kind == "fini" else self._code.constructors
            slots += [("data", at) for at in range(start, start + length - size + 1, size)]
        self._code.destructors.reverse()


def _padding(size: int, fill: int | None) -> bytes:
    return bytes(size % 4) + _NOP * (size // 4) if fill is None else bytes([fill]) * size
