"""The two register classes, and the orders in which their registers are given out."""

from compiler.backend.machine.description import RegisterClass
from compiler.backend.riscv import isa
from compiler.targets import Target
from compiler.targets.riscv64 import RISCV64

# A small register file still has some of each kind, and two that no argument ever occupies.
_KEEP_ORDER = "t0 t1 s1 a0 s2 a1 t2 s3 a2 s4 a3 t3 s5 a4 s6 a5 t4 s7 a6 s8 a7 t5 s9 s10 s11 s0"
_FLOAT_KEEP_ORDER = (
    "ft0 ft1 fs0 fa0 fs1 fa1 ft2 fs2 fa2 fs3 fa3 ft3 fs4 fa4 fs5 fa5 ft4 fs6 fa6 fs7 fa7 ft5 fs8"
    " fs9 fs10 fs11 ft6 ft7 ft8 ft9 ft10 ft11"
)


def general_class(target: Target) -> RegisterClass:
    load, store = {4: ("lw", "sw"), 8: ("ld", "sd")}[target.word_bytes]
    return RegisterClass(
        name=target.general.name,
        members=range(isa.FIRST_FLOAT),
        # Caller-saved registers need no saving in the prologue, so they come first; of the
        # argument registers, those that calls need least.
        allocatable=(*isa.TEMPORARIES, *reversed(isa.ARGUMENTS), *isa.CALLEE_SAVED),
        keep_order=isa.registers(_KEEP_ORDER.split()),
        size=target.general.bytes,
        load=load,
        store=store,
        move="mv",
    )


FLOAT = RegisterClass(
    name=RISCV64.floating.name,
    members=range(isa.FIRST_FLOAT, isa.FIRST_VIRTUAL),
    allocatable=(*isa.FLOAT_TEMPORARIES, *reversed(isa.FLOAT_ARGUMENTS), *isa.FLOAT_CALLEE_SAVED),
    keep_order=isa.registers(_FLOAT_KEEP_ORDER.split()),
    size=RISCV64.floating.bytes,
    load="fld",
    store="fsd",
    move="fmv.d",
)
