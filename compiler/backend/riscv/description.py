"""RV64IMFD, as the general back end sees it: its only way into this folder."""

from compiler.backend.machine.description import Machine, TargetStages, mask_of
from compiler.backend.machine.mir import MInstr
from compiler.backend.riscv import isa
from compiler.backend.riscv.assemble import assemble
from compiler.backend.riscv.classes import FLOAT, GENERAL
from compiler.backend.riscv.constants import cycles_for_float, cycles_to_build
from compiler.backend.riscv.frame import build_frame
from compiler.backend.riscv.isel import select_instructions
from compiler.backend.riscv.peephole import combine, tidy
from compiler.backend.riscv.printer import list_function, number_text

_ARGUMENTS = (*isa.ARGUMENTS, *isa.FLOAT_ARGUMENTS)
_TEMPORARIES = (*isa.TEMPORARIES, *isa.FLOAT_TEMPORARIES, isa.RA, isa.SCRATCH)


def _rematerialize_cycles(constant: MInstr) -> int:
    """An address is counted as two instructions, one for its upper bits and one for the rest."""
    if constant.op in isa.FLOAT_CONSTANTS:
        return cycles_for_float(constant.imm)
    return cycles_to_build(constant.imm) if constant.op == "li" else 2


RV64 = Machine(
    stages=TargetStages(select_instructions, combine, build_frame, tidy, assemble, list_function),
    register_names=isa.REGISTER_NAMES,
    classes=(GENERAL, FLOAT),
    zero=isa.ZERO,
    stack_pointer=isa.SP,
    frame_pointer=isa.FP,
    return_address=isa.RA,
    scratch=isa.SCRATCH,
    arguments=_ARGUMENTS,
    caller_saved=mask_of(_ARGUMENTS + _TEMPORARIES),
    callee_saved=mask_of(isa.CALLEE_SAVED + isa.FLOAT_CALLEE_SAVED),
    jump="j",
    call="call",
    trap="unimp",
    add_immediate="addi",
    branch_if_equal="beq",
    opposite_branch=isa.OPPOSITE,
    constant_ops=isa.CONSTANT_OPS,
    pure_ops=isa.ARITHMETIC,
    memory_cycles=isa.MEMORY_CYCLES,
    rematerialize_cycles=_rematerialize_cycles,
    number_text=number_text,
)
