"""The `llvm.*` functions that our IR knows, by their names without the type suffixes.

They keep LLVM's signatures. The parser drops hints (lifetime markers, assumptions, debug
records), so nothing later meets those.
"""

REDUCTIONS = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")

# These compute a value from their operands and do nothing else.
PURE = frozenset(
    {"smin", "smax", "umin", "umax", "abs", "scmp", "ucmp"}
    | {"ctpop", "ctlz", "cttz", "bswap", "bitreverse", "fshl", "fshr"}
    | {f"{sign}{op}.sat" for sign in "su" for op in ("add", "sub")}
    | {f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")}
    | {f"vector.reduce.{op}" for op in REDUCTIONS}
)
MEMORY = frozenset({"memcpy", "memmove", "memset"})
# `sideeffect` stands for empty inline assembly: it makes no code, and may touch any memory.
KNOWN = PURE | MEMORY | {"trap", "stacksave", "stackrestore", "gcroot", "sideeffect"}


def intrinsic_of(symbol: str) -> str | None:
    """`llvm.uadd.sat.v4i8` is `uadd.sat`; an ordinary or unknown function is None."""
    if not symbol.startswith("llvm."):
        return None
    name = symbol[5:]
    while name and name not in KNOWN:
        name = name.rpartition(".")[0]
    return name or None
