"""How much of its work LLVM is asked to show.

To see whether a pass changed a function, LLVM prints the function before and after. That is most
of the time that a recorded compilation takes, so a large module shows only the main passes.
"""

LARGE_ROWS = 2000
_HUGE_ROWS = 15_000

_ALWAYS = ("-print-changed", "-print-inst-debug-locs")
_MODULE_PASSES = ("always-inline", "ipsccp", "globalopt", "deadargelim", "globaldce")
_FUNCTION_PASSES = (
    *("sroa", "simplifycfg", "early-cse", "instcombine", "inline", "jump-threading", "gvn"),
    *("correlated-propagation", "sccp", "dse", "loop-vectorize", "slp-vectorizer", "loop-unroll"),
)
_ENDS_OF_CODE_GENERATION = ("x86-isel", "riscv-isel", "virtregrewriter")
_MACHINE_PASSES = ("phi-node-elimination", "register-coalescer", "prologepilog", "block-placement")


def optimiser_flags(rows: int) -> list[str]:
    chosen = _filter(rows, _MODULE_PASSES, _FUNCTION_PASSES)
    return [*_ALWAYS, "-print-before-changed", "-print-loop-func-scope", *chosen]


def machine_flags(rows: int) -> list[str]:
    return [*_ALWAYS, *_filter(rows, _ENDS_OF_CODE_GENERATION, _MACHINE_PASSES)]


def _filter(rows: int, fewest: tuple[str, ...], main: tuple[str, ...]) -> list[str]:
    if rows <= LARGE_ROWS:
        return []
    return [f"-filter-passes={','.join(fewest if rows > _HUGE_ROWS else fewest + main)}"]
