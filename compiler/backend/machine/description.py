"""All that the general back end knows of a processor. Each target's folder supplies one `Machine`.

The target's record (compiler/targets) names it, and every `MFunction` carries it.
Real registers are numbered from 0, and a set of them is a mask with one bit for each.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from compiler.analysis.heap import Collecting
    from compiler.backend.machine.mir import MFunction, MInstr
    from compiler.driver.context import Context
    from compiler.ir.nodes import Function, Module
    from compiler.link.objects import ObjectCode, Safepoint
    from compiler.trace.rows import Listing

NO_REGISTER = 0  # so no class may offer register 0 to the allocators


def mask_of(registers: Iterable[int]) -> int:
    return sum(1 << register for register in registers)


@dataclass(frozen=True, eq=False, slots=True)
class RegisterClass:
    """Registers that can stand in for one another, such as the integer ones or the float ones.

    A copy stays within its class. What moves bits between classes is an ordinary instruction.
    """

    name: str
    members: range  # all of them, the reserved ones too
    allocatable: tuple[int, ...]  # in the order in which allocators try them
    keep_order: tuple[int, ...]  # `--registers N` leaves the first N of these allocatable
    size: int  # of a spill slot, in bytes; also its alignment
    load: str  # defines the register, and uses the base address
    store: str  # uses the base address, then the register
    move: str


class TargetStages(NamedTuple):
    """The stages that each target writes for itself, and its printer."""

    select_instructions: Callable[[Function, MFunction, Collecting], None]  # fills the MFunction
    combine: Callable[[MFunction], None]  # peephole rules in SSA form
    build_frame: Callable[[MFunction], None]
    tidy: Callable[[MFunction], None]  # peephole rules once the blocks have their order
    assemble: Callable[
        [list[MFunction], Module, dict[MInstr, Safepoint], Context], tuple[ObjectCode, str]
    ]
    list_function: Callable[[MFunction, bool], Listing]  # with directives, if the flag is set


@dataclass(eq=False, slots=True, kw_only=True)
class Machine:
    stages: TargetStages
    register_names: tuple[str, ...]
    classes: tuple[RegisterClass, ...]  # the one for integers and pointers comes first

    zero: int | None  # always reads as 0, if there is such a register
    stack_pointer: int
    frame_pointer: int
    return_address: int
    scratch: int  # never allocated, so that stages after allocation can use it

    # The calling convention, for all classes together.
    arguments: tuple[int, ...]  # these carry results too
    caller_saved: int  # a mask
    callee_saved: int  # a mask

    # The opcodes that the general stages make or recognise.
    jump: str
    call: str  # one that comes back, unlike a tail call
    trap: str
    add_immediate: str  # with a slot, it gives that slot's address
    branch_if_equal: str
    opposite_branch: Mapping[str, str]
    constant_ops: frozenset[str]  # these read no register
    pure_ops: frozenset[str]  # these only compute a value, and cannot trap

    memory_cycles: int  # of a spill or a reload
    rematerialize_cycles: Callable[[MInstr], int]  # of building a constant again
    number_text: Callable[[MInstr], str]  # the number that a constant loads, for people

    first_virtual: int = field(init=False)
    class_of: list[RegisterClass] = field(init=False)  # by real register
    moves: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        self.first_virtual = len(self.register_names)
        owner = {register: each for each in self.classes for register in each.members}
        self.class_of = [owner[register] for register in range(self.first_virtual)]
        self.moves = frozenset(each.move for each in self.classes)
        assert not any(NO_REGISTER in each.allocatable for each in self.classes)

    @property
    def general(self) -> RegisterClass:
        return self.classes[0]

    @property
    def word_bits(self) -> int:
        return 8 * self.general.size

    def constant(self, instr: MInstr) -> tuple[object, ...] | None:
        """What `instr` computes, if that is the same everywhere: a number or an address."""
        if instr.op in self.constant_ops or (
            instr.slot
            and instr.op == self.add_immediate
            and instr.uses[0] in (self.stack_pointer, self.frame_pointer)
        ):
            return instr.op, instr.imm, instr.symbol, instr.slot
        return None
