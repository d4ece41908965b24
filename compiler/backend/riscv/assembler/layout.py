"""Gives every section, label and instruction its offset.

A branch that cannot reach its label becomes the opposite branch over a jump. That may push others
out of range, so this repeats until nothing grows.
"""

from dataclasses import dataclass, field

from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.expansion import Step, load_constant
from compiler.backend.riscv.assembler.width import Expansions
from compiler.backend.riscv.expand import BRANCH_REACH
from compiler.frontend.assembly.expressions import Expression, symbols_in
from compiler.frontend.assembly.program import (
    Alignment,
    Data,
    Instruction,
    Label,
    Piece,
    Program,
    Section,
)
from compiler.frontend.assembly.statements import AssemblyError, quoted
from compiler.ir.layout import align_up
from compiler.support.diagnostics import did_you_mean

NOP = Step("addi", (isa.ZERO,), (isa.ZERO,))
_MOST_ROUNDS = 12


@dataclass(eq=False, slots=True)
class Item:
    """A piece of the text section."""

    piece: Piece
    section: Section
    steps: list[Step] = field(default_factory=list)
    offset: int = 0  # in the whole text section
    size: int = 0
    is_far: bool = False  # a branch that became two instructions


def lay_out(program: Program, expansions: Expansions, bits: int) -> list[Item]:
    ends = {"rodata": 0, "data": 0, "bss": 0}
    code: dict[Section, list[Item]] = {}
    for section in program.sections.values():
        if section.home == "text":
            section.align = max(section.align, 4)
            code[section] = [
                Item(piece, section, expansions[piece] if isinstance(piece, Instruction) else [])
                for piece in section.pieces
            ]
        elif section.home != "nowhere":
            section.start = align_up(ends[section.home], section.align)
            ends[section.home] = section.start + section.size
    program.laid_out = True
    items = [item for each in code.values() for item in each]
    branches = [item for item in items if item.steps and item.steps[0].op in isa.BRANCHES]
    constants = {item: item.steps[0] for item in items if item.steps and item.steps[0].op == "li"}
    for round_ in range(2 * _MOST_ROUNDS):
        _place(code)
        program.forget_values()
        grown = False
        for item in (*branches, *constants):
            try:
                if item in constants:
                    grown |= _load(item, constants[item], program, bits)
                # A chain in which each pushes out only the next would take a round for each.
                elif not item.is_far and (round_ == _MOST_ROUNDS or not _reaches(item, program)):
                    grown = item.is_far = True
            except AssemblyError as error:
                raise error.at(item.piece.statement.span) from None
        if not grown:
            return items
    unstable = AssemblyError("this number keeps changing with the size of the code that loads it")
    raise unstable.at(next(iter(constants)).piece.statement.span)


def _place(code: dict[Section, list[Item]]) -> None:
    offset, before = 0, 1
    for section, items in code.items():
        section.start = offset = align_up(offset, max(section.align, before))
        before = section.align  # GNU as pads a section's end too
        for item in items:
            piece, item.offset = item.piece, offset
            if isinstance(piece, Label):
                piece.offset = offset - section.start
            elif isinstance(piece, Alignment):
                item.size = piece.padding(offset)
            else:
                steps = len(item.steps) + item.is_far
                item.size = piece.size if isinstance(piece, Data) else 4 * steps
            offset += item.size
        section.size = offset - section.start


def _reaches(branch: Item, program: Program) -> bool:
    """As for GNU as, a label in another section counts as far."""
    target = program.value(branch.steps[0].value)
    distance = branch.section.start + target.number - branch.offset
    return target.addresses == {branch.section: 1} and -BRANCH_REACH <= distance < BRANCH_REACH


def _load(item: Item, load: Step, program: Program, bits: int) -> bool:
    """An `li` of a distance in the code. Returns whether it grew; it never shrinks."""
    value, before = program.value(load.value), len(item.steps)
    if value.addresses:
        raise not_a_number(load.value, program, "`la` loads an address")
    steps = load_constant(load.defs[0], value.number, bits)
    item.steps = steps + [NOP] * (before - len(steps))
    return len(steps) > before


def not_a_number(expression: Expression, program: Program, for_address: str) -> AssemblyError:
    names = symbols_in(expression)
    for name in names:
        if not program.defines(name):
            return AssemblyError(
                f"{quoted(name)} is not defined", did_you_mean(name, program.equates)
            )
    return AssemblyError(
        f"a number is needed here, but {quoted(names[0])} is an address", for_address
    )
