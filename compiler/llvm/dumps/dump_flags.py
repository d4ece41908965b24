"""How much of its work LLVM is asked to show.

To see whether a pass changed a function, LLVM prints the function before and after. That is most
of the time that a recorded compilation takes, so a large module shows only the main passes.
"""

import re
from collections import Counter
from collections.abc import Mapping

from compiler.analysis.cfg import reverse_postorder
from compiler.llvm.bridge.syntax import NAME, unquote
from compiler.llvm.dumps.remarks import MACHINE_FLAGS, OPTIMISER_FLAGS
from compiler.trace.rows import Listing

LARGE_ROWS = 2000
_HUGE_ROWS = 15_000
_USUAL_COPIES = 8  # of an instruction, as it is inlined into one caller after another

_CALLEE = re.compile(rf"@({NAME})\(")

_ALWAYS = ("-print-changed", "-print-inst-debug-locs")
_MODULE_PASSES = ("always-inline", "ipsccp", "globalopt", "deadargelim", "globaldce")
_FUNCTION_PASSES = (
    *("sroa", "simplifycfg", "early-cse", "instcombine", "inline", "jump-threading", "gvn"),
    *("correlated-propagation", "sccp", "dse", "loop-vectorize", "slp-vectorizer", "loop-unroll"),
)
_FAMILIES = (
    *("x86", "riscv", "aarch64", "arm", "ppc", "mips", "loongarch", "systemz", "sparc", "wasm"),
    *("bpf", "avr", "nvptx", "amdgpu", "hexagon", "msp430", "lanai", "ve", "xcore"),
)
_ENDS_OF_CODE_GENERATION = (*(f"{family}-isel" for family in _FAMILIES), "virtregrewriter")
_PRINTERS = (*_FAMILIES, "ppc-linux", "ppc-aix", "webassembly", "spirv")
# Dumps the code once more as it is printed, for the sake of its blocks' successors.
FINAL_CODE = (
    f"-print-before={','.join(f'{family}-asm-printer' for family in _PRINTERS)}",
    "-print-after=loongarch-expand-atomic-pseudo",  # its printer has no name
)
_MACHINE_PASSES = ("phi-node-elimination", "register-coalescer", "prologepilog", "block-placement")


def optimiser_flags(functions: Mapping[str, Listing], pipeline: str = "") -> list[str]:
    """A user's own `pipeline` is always shown pass by pass, unless it includes a whole level."""
    flags = [*_ALWAYS, "-print-before-changed", "-print-loop-func-scope", *OPTIMISER_FLAGS]
    if not pipeline or re.search(r"<O[0-3sz]", pipeline):
        flags += _filter(_effective_rows(functions), _MODULE_PASSES, _FUNCTION_PASSES)
    return flags + ["-print-pass-numbers"] * ("print" in pipeline)


def machine_flags(rows: int) -> list[str]:
    brief = "-print-regmask-num-regs=0"  # our rows hide the registers that a call preserves
    return [
        *_ALWAYS,
        brief,
        *MACHINE_FLAGS,
        *_filter(rows, _ENDS_OF_CODE_GENERATION, _MACHINE_PASSES),
    ]


def _effective_rows(functions: Mapping[str, Listing]) -> int:
    """The module's size, or more if it has a long chain of functions that are called once.

    LLVM inlines each of those and optimises its caller with it inside, so the last link of a
    chain is printed again as part of every function before it.
    """
    sizes = {name: sum(len(block.rows) for block in f.blocks) for name, f in functions.items()}
    rows = sum(sizes.values())
    calls = {name: [c for c in _callees(f) if c in functions] for name, f in functions.items()}
    sites = Counter(callee for callees in calls.values() for callee in callees)
    callers_first = reverse_postorder("", lambda name: calls.get(name, functions))[1:]
    for name in reversed(callers_first):
        sizes[name] += sum(sizes[callee] for callee in calls[name] if sites[callee] == 1)
    return max(rows, sum(sizes.values()) - _USUAL_COPIES * rows)


def _callees(function: Listing) -> list[str]:
    calls = (row.text for row in function.rows() if row.opcode in ("call", "invoke"))
    return [unquote(callee[1]) for text in calls if (callee := _CALLEE.search(text))]


def _filter(rows: int, fewest: tuple[str, ...], main: tuple[str, ...]) -> list[str]:
    if rows <= LARGE_ROWS:
        return []
    return [f"-filter-passes={','.join(fewest if rows > _HUGE_ROWS else fewest + main)}"]
