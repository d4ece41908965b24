"""RV64 and RV32, as the general back end sees them: its only way into this folder."""

from dataclasses import replace
from functools import partial

from compiler.backend.machine.description import Machine, TargetStages, mask_of
from compiler.backend.machine.mir import MInstr
from compiler.backend.riscv import isa
from compiler.backend.riscv.assemble import assemble
from compiler.backend.riscv.classes import FLOAT, general_class
from compiler.backend.riscv.constants import cycles_for_float, cycles_to_build
from compiler.backend.riscv.frame import build_frame
from compiler.backend.riscv.isel import select_instructions
from compiler.backend.riscv.peephole import combine, tidy
from compiler.backend.riscv.printer import list_function, number_text
from compiler.targets.riscv32 import RISCV32
from compiler.targets.riscv64 import RISCV64

_ARGUMENTS = (*isa.ARGUMENTS, *isa.FLOAT_ARGUMENTS)
_TEMPORARIES = (*isa.TEMPORARIES, *isa.FLOAT_TEMPORARIES, isa.RA, isa.SCRATCH)


def _rematerialize_cycles(word_bits: int, constant: MInstr) -> int:
    """An address is counted as two instructions, one for its upper bits and one for the rest."""
    if constant.op in isa.FLOAT_CONSTANTS:
        return cycles_for_float(constant.imm, constant.op == "li.d" and word_bits == 32)
    return cycles_to_build(constant.imm) if constant.op == "li" else 2


RV64 = Machine(
    stages=TargetStages(select_instructions, combine, build_frame, tidy, assemble, list_function),
    register_names=isa.REGISTER_NAMES,
    classes=(general_class(RISCV64), FLOAT),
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
    rematerialize_cycles=partial(_rematerialize_cycles, RISCV64.word_bits),
    number_text=number_text,
)
RV32 = replace(
    RV64,
    classes=(general_class(RISCV32), FLOAT),
    rematerialize_cycles=partial(_rematerialize_cycles, RISCV32.word_bits),
)
