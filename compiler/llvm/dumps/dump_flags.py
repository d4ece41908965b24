"""How much of its work LLVM is asked to show.

To see whether a pass changed a function, LLVM prints the function before and after. That is most
of the time that a recorded compilation takes, so a large module shows only the main passes.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from compiler.analysis.cfg import reverse_postorder
from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import run
from compiler.llvm.bridge.syntax import NAME, unquote
from compiler.llvm.dumps.remarks import MACHINE_FLAGS, OPTIMISER_FLAGS
from compiler.llvm.processors import target_lines
from compiler.support.processor import Processor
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
# Nearly half of the code generator's passes cannot change a row, and so need not be printed.
_ANALYSES = {
    *("machinedomtree", "machinepostdomtree", "machine-domfrontier", "machine-loops"),
    *("machine-cycles", "machine-block-freq", "lazy-machine-block-freq", "machine-trace-metrics"),
    *("slotindexes", "livestacks", "virtregmap", "liveregmatrix", "edge-bundles", "gc-analysis"),
    *("spill-code-placement", "regallocscoringpass", "reaching-defs-analysis", "machine-sanmd"),
    *("machine-opt-remark-emitter", "stack-frame-layout", "removeredundantdebugvalues"),
    *("livedebugvars", "livedebugvalues"),
}
# These act only where the IR has the word.
_ASKED_FOR_BY = {
    "fentry-insert": "fentry-call",
    "patchable-function": "patchable-function",
    "funclet-layout": "personality",
    "kcfi": "kcfi",
    "remove-loads-into-fake-uses": "llvm.fake.use",
    "stackmap-liveness": "patchpoint",
}


def optimiser_flags(functions: Mapping[str, Listing], pipeline: str = "") -> list[str]:
    """A user's own `pipeline` is always shown pass by pass, unless it includes a whole level."""
    flags = [*_ALWAYS, "-print-before-changed", "-print-loop-func-scope", *OPTIMISER_FLAGS]
    if not pipeline or re.search(r"<O[0-3sz]", pipeline):
        flags += _filter(_effective_rows(functions), _MODULE_PASSES, _FUNCTION_PASSES)
    return flags + ["-print-pass-numbers"] * ("print" in pipeline)


def is_of_every_pass(flags: Sequence[str]) -> bool:
    return bool(flags) and not any(flag.startswith("-filter-passes") for flag in flags)


def machine_flags(text: str, rows: int, processor: Processor, level: int) -> list[str]:
    brief = "-print-regmask-num-regs=0"  # our rows hide the registers that a call preserves
    chosen = _filter(rows, _ENDS_OF_CODE_GENERATION, _MACHINE_PASSES)
    if not chosen:
        idle = _ANALYSES | {name for name, word in _ASKED_FOR_BY.items() if word not in text}
        names = [name for name in _machine_passes(processor, level) if name not in idle]
        chosen = [f"-filter-passes={','.join(names)}"]
    return [*_ALWAYS, brief, *MACHINE_FLAGS, *chosen]


@lru_cache(64)
def _machine_passes(processor: Processor, level: int) -> list[str]:
    """The filter cannot leave passes out, only list them. A pass without a name is listed as ""."""
    text = target_lines(processor) + "define void @f() {\n  ret void\n}\n"
    (output,) = run(tasks.emit_assembly(text, processor, level, ["-print-changed"]))
    return list(dict.fromkeys(re.findall(r"\*\*\* IR Dump After .*\(([^()]*)\) on f ", output.log)))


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
