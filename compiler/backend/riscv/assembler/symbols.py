"""The object's symbols, and the symbol and addend that an expression comes to."""

from collections.abc import Hashable
from itertools import islice

from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.expansion import Step
from compiler.backend.riscv.assembler.layout import Item
from compiler.backend.riscv.assembler.operands import REGISTERS
from compiler.backend.riscv.printer import symbol_named
from compiler.frontend.assembly.expressions import Expression, Value, symbols_in
from compiler.frontend.assembly.program import Program, Section
from compiler.frontend.assembly.statements import AssemblyError, quoted
from compiler.ir.runtime_names import needs_library
from compiler.link.objects import Definition, SectionName
from compiler.link.signatures import SIGNATURES
from compiler.support.diagnostics import Diagnostic, did_you_mean

_MOST_WARNINGS = 20


class Symbols:
    """An address of the program's own is counted from the start of its section of the object."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.definitions: dict[str, Definition] = {}
        for name, label in program.labels.items():
            home = label.section.home
            if home != "nowhere" and (name in program.exported or not name.startswith(".L")):
                self._define(name, home, label.section.start + label.offset)
        for name, (expression, span) in program.equates.items():
            try:
                number, addresses = program.value(expression)
            except AssemblyError as error:
                raise error.at(span) from None
            section = next(iter(addresses), None)
            is_alias = name in program.exported and addresses == {section: 1}
            if is_alias and isinstance(section, Section) and section.home != "nowhere":
                self._define(name, section.home, section.start + number)

    def _define(self, name: str, home: SectionName, offset: int) -> None:
        exported = name in self._program.exported or name == "main"
        self.definitions[self.name(name)] = Definition(home, offset, 0, exported)

    def name(self, spelling: str) -> str:
        """The names in our own printed assembly become the source's again."""
        name = symbol_named(spelling) if "$" in spelling else spelling
        return spelling if self._program.defines(name) else name

    def base(self, home: SectionName) -> str:
        """No program can spell it."""
        self.definitions.setdefault(f"\0{home}", Definition(home, 0))
        return f"\0{home}"

    def mark(self, offset: int) -> str:
        """A symbol for a place in the code."""
        self.definitions[f"\0{offset}"] = Definition("text", offset)
        return f"\0{offset}"

    def located(self, expression: Expression) -> Value:
        """Its value, with a symbol of the object for each address."""
        if isinstance(expression, int):
            return Value(expression)
        number, addresses = self._program.value(expression)
        symbols: dict[Hashable, int] = {}
        for address, times in addresses.items():
            if not isinstance(address, Section):
                symbol = self._undefined(str(address))
            elif address.home == "nowhere":
                raise AssemblyError(f"nothing is kept of the section {quoted(address.name)}")
            else:
                symbol, number = self.base(address.home), number + times * address.start
            symbols[symbol] = symbols.get(symbol, 0) + times
        return Value(number, {symbol: times for symbol, times in symbols.items() if times})

    def _undefined(self, name: str) -> str:
        if name in REGISTERS:
            hint = "`mv` copies a register, `0(a0)` is an address, and `jr` and `jalr` jump to one"
            raise AssemblyError(f"`{name}` is a register, but a label is needed here", hint)
        if name.startswith(".L"):
            raise self._no_label(name)
        return self.name(name)

    def _no_label(self, name: str) -> AssemblyError:
        hint = did_you_mean(name, self._program.labels)
        return AssemblyError(f"there is no label {quoted(name)}", hint)

    def reference(self, expression: Expression, plus: Hashable = None) -> tuple[str, int]:
        """The one address that it has once `plus` is added, and its distance from that."""
        number, addresses = self.located(expression)
        remaining = {symbol: times for symbol, times in addresses.items() if symbol != plus}
        if not remaining:
            raise AssemblyError(f"a label is needed here, not the number {number}")
        if list(remaining.values()) != [1] or not -(1 << 31) <= number < 1 << 31:
            raise AssemblyError("the linker can only add a number of 32 bits to one address")
        return str(next(iter(remaining))), number

    def in_text(self, symbol: str, addend: int) -> int | None:
        return addend if symbol == self.base("text") else None

    def stray_jumps(self, items: list[Item]) -> list[Diagnostic]:
        """A `j` may go into the C library, but most often its label is misspelt."""
        program = self._program
        strays = {
            step.value: item.piece.statement.span
            for item in items
            for step in item.steps
            if step.op == "jal" and step.defs == (isa.ZERO,) and isinstance(step.value, str)
            if not (program.defines(step.value) or step.value in program.exported)
            if needs_library(step.value) and step.value not in SIGNATURES
        }
        return [
            Diagnostic(
                f"there is no label {quoted(name)}, so only the C library can define it",
                span,
                "warning",
                help=did_you_mean(name, program.labels) or "`tail` is the jump to a function",
            )
            for name, span in islice(strays.items(), _MOST_WARNINGS)
        ]

    def check_jump(self, step: Step) -> None:
        """A call may be for a library to define, but a branch's label is the program's own."""
        program = self._program
        for name in symbols_in(step.value):
            label = program.labels.get(name)
            if label and label.section.home != "text":
                where = quoted(label.section.name)
                raise AssemblyError(f"{quoted(name)} is in {where}, so it is not code to jump to")
            if program.defines(name) or name in program.exported or not needs_library(name):
                continue
            if step.op in isa.BRANCHES:
                raise self._no_label(name)
