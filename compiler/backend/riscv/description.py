"""RV64IM, as the general back end sees it: its only way into this folder."""

from compiler.backend.machine.description import Machine, RegisterClass, TargetStages, mask_of
from compiler.backend.machine.mir import MInstr
from compiler.backend.riscv import isa
from compiler.backend.riscv.assemble import assemble
from compiler.backend.riscv.constants import cycles_to_build
from compiler.backend.riscv.frame import build_frame
from compiler.backend.riscv.isel import select_instructions
from compiler.backend.riscv.peephole import combine, tidy
from compiler.backend.riscv.printer import list_function
from compiler.targets.riscv64 import RISCV64

# A small register file still has some of each kind, and two that no argument ever occupies.
_KEEP_ORDER = "t0 t1 s1 a0 s2 a1 t2 s3 a2 s4 a3 t3 s5 a4 s6 a5 t4 s7 a6 s8 a7 t5 s9 s10 s11 s0"

GENERAL = RegisterClass(
    name=RISCV64.general.name,
    members=range(len(RISCV64.general.registers)),
    # Caller-saved registers need no saving in the prologue, so they come first; of the argument
    # registers, those that calls need least.
    allocatable=(*isa.TEMPORARIES, *reversed(isa.ARGUMENTS), *isa.CALLEE_SAVED),
    keep_order=isa.registers(_KEEP_ORDER.split()),
    size=RISCV64.general.bytes,
    load="ld",
    store="sd",
    move="mv",
)


def _rematerialize_cycles(constant: MInstr) -> int:
    """An address is counted as two instructions, one for its upper bits and one for the rest."""
    return cycles_to_build(constant.imm) if constant.op == "li" else 2


RV64 = Machine(
    stages=TargetStages(select_instructions, combine, build_frame, tidy, assemble, list_function),
    register_names=isa.REGISTER_NAMES,
    classes=(GENERAL,),
    zero=isa.ZERO,
    stack_pointer=isa.SP,
    frame_pointer=isa.FP,
    return_address=isa.RA,
    scratch=isa.SCRATCH,
    arguments=isa.ARGUMENTS,
    caller_saved=mask_of((*isa.ARGUMENTS, *isa.TEMPORARIES, isa.RA, isa.SCRATCH)),
    callee_saved=mask_of(isa.CALLEE_SAVED),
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
)
