"""The table of the `llvm.*` functions that our IR knows, by their names without the type suffixes.

They keep LLVM's signatures. The parser drops hints (lifetime markers, assumptions, debug
records), so nothing later meets those.
"""

from functools import partial
from operator import add, mul, sub
from typing import NamedTuple

from compiler.ir import float_meanings as f
from compiler.ir import meanings as m
from compiler.ir.meanings import Meaning
from compiler.ir.ops import ALLOCATES, FAULTS, JUMPS, NONE, READS, WRITES, Effects


class Intrinsic(NamedTuple):
    """As for an opcode, `meaning` computes one lane. If it `reduces`, it combines two lanes."""

    operands: str
    meaning: Meaning | None = None
    effects: Effects = NONE
    reduces: bool = False


ON_FLOATS = {
    "fabs": Intrinsic("value", f.fabs),
    "copysign": Intrinsic("magnitude sign", f.copysign),
    "minnum": Intrinsic("left right", f.minnum),
    "maxnum": Intrinsic("left right", f.maxnum),
    "fma": Intrinsic("left right addend", partial(f.rounded, "fma")),
    **{
        name: Intrinsic("value", partial(f.rounded, name))
        for name in ("sqrt", "floor", "ceil", "trunc", "round", "rint")
    },
    "is.fpclass": Intrinsic("value classes", f.is_fpclass),
    "fptosi.sat": Intrinsic("value", f.fptosi),
    "fptoui.sat": Intrinsic("value", f.fptoui),
}

INTRINSICS = {
    **ON_FLOATS,
    "smin": Intrinsic("left right", m.smin),
    "smax": Intrinsic("left right", m.smax),
    "umin": Intrinsic("left right", m.umin),
    "umax": Intrinsic("left right", m.umax),
    "scmp": Intrinsic("left right", m.scmp),
    "ucmp": Intrinsic("left right", m.ucmp),
    "abs": Intrinsic("value poison_flag", m.abs_),
    "ctlz": Intrinsic("value poison_flag", m.ctlz),
    "cttz": Intrinsic("value poison_flag", m.cttz),
    "ctpop": Intrinsic("value", m.ctpop),
    "bswap": Intrinsic("value", partial(m.reverse, 8)),
    "bitreverse": Intrinsic("value", partial(m.reverse, 1)),
    "fshl": Intrinsic("high low amount", m.fshl),
    "fshr": Intrinsic("high low amount", m.fshr),
    "sadd.sat": Intrinsic("left right", partial(m.signed_saturating, add)),
    "ssub.sat": Intrinsic("left right", partial(m.signed_saturating, sub)),
    "uadd.sat": Intrinsic("left right", partial(m.unsigned_saturating, add)),
    "usub.sat": Intrinsic("left right", partial(m.unsigned_saturating, sub)),
    "sadd.with.overflow": Intrinsic("left right", partial(m.signed_with_overflow, add)),
    "ssub.with.overflow": Intrinsic("left right", partial(m.signed_with_overflow, sub)),
    "smul.with.overflow": Intrinsic("left right", partial(m.signed_with_overflow, mul)),
    "uadd.with.overflow": Intrinsic("left right", partial(m.unsigned_with_overflow, add)),
    "usub.with.overflow": Intrinsic("left right", partial(m.unsigned_with_overflow, sub)),
    "umul.with.overflow": Intrinsic("left right", partial(m.unsigned_with_overflow, mul)),
    "vector.reduce.add": Intrinsic("vector", m.add, reduces=True),
    "vector.reduce.mul": Intrinsic("vector", m.mul, reduces=True),
    "vector.reduce.and": Intrinsic("vector", m.and_, reduces=True),
    "vector.reduce.or": Intrinsic("vector", m.or_, reduces=True),
    "vector.reduce.xor": Intrinsic("vector", m.xor, reduces=True),
    "vector.reduce.smin": Intrinsic("vector", m.smin, reduces=True),
    "vector.reduce.smax": Intrinsic("vector", m.smax, reduces=True),
    "vector.reduce.umin": Intrinsic("vector", m.umin, reduces=True),
    "vector.reduce.umax": Intrinsic("vector", m.umax, reduces=True),
    "memcpy": Intrinsic("target source size volatile", effects=FAULTS | READS | WRITES),
    "memmove": Intrinsic("target source size volatile", effects=FAULTS | READS | WRITES),
    "memset": Intrinsic("target byte size volatile", effects=FAULTS | WRITES),
    "trap": Intrinsic("", effects=JUMPS),
    "stacksave": Intrinsic("", effects=ALLOCATES),
    "stackrestore": Intrinsic("mark", effects=WRITES),
    "va_start": Intrinsic("list", effects=FAULTS | WRITES),
    "gcroot": Intrinsic("slot metadata", effects=WRITES),
    # Stands for empty inline assembly: it makes no code, and may touch any memory.
    "sideeffect": Intrinsic("", effects=READS | WRITES),
}

PURE = frozenset(name for name, each in INTRINSICS.items() if each.effects is NONE)
# Those that copy or fill a range of bytes.
MEMORY = frozenset(name for name, each in INTRINSICS.items() if "size" in each.operands.split())
REDUCTIONS = tuple(name.rpartition(".")[2] for name, each in INTRINSICS.items() if each.reduces)

# The functions of C's math library that take only numbers and touch no memory: musl's never set
# `errno`. LLVM has intrinsics for many of them, which the parser turns into calls.
_MATH_LIBRARY = """
    acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim fmod
    hypot ldexp llrint llround log log10 log1p log2 lrint lround pow remainder sin sinh sqrt tan
    tanh tgamma"""
MATH_LIBRARY = frozenset(_MATH_LIBRARY.split())


def intrinsic_of(symbol: str) -> str | None:
    """`llvm.uadd.sat.v4i8` is `uadd.sat`; an ordinary or unknown function is None."""
    if not symbol.startswith("llvm."):
        return None
    name = symbol[5:]
    while name and name not in INTRINSICS:
        name = name.rpartition(".")[0]
    return name or None
