"""How much of its work LLVM is asked to show.

Printing a function after each pass is most of the time that LLVM takes, so a large module shows
only the main passes. events.py explains the two ways to ask.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from compiler.analysis.cfg import reverse_postorder
from compiler.llvm.bridge.process import Task
from compiler.llvm.bridge.streams import Stream, can_buffer
from compiler.llvm.bridge.syntax import NAME, unquote
from compiler.llvm.dumps.events import Event, compared_ir, compared_machine_code, reported_changes
from compiler.llvm.dumps.idle_passes import active_machine_passes, active_optimiser_passes
from compiler.llvm.dumps.remarks import MACHINE_FLAGS, OPTIMISER_FLAGS
from compiler.support.options import Options
from compiler.support.processor import Processor, processor_of
from compiler.trace.rows import Listing

_LARGE_ROWS = 2000
_HUGE_ROWS = 15_000
_LONGEST_REPRINTED = 400_000  # characters; beyond that a module that is not large is mostly data
_USUAL_COPIES = 8  # of an instruction, as it is inlined into one caller after another

_INSTRUCTION = re.compile(r"\n  [%a-z]")
_CALLEE = re.compile(rf"@({NAME})\(")

_LOCATIONS = "-print-inst-debug-locs"
# A level's first pass, and its passes on the whole module that come straight after other passes.
_AFTER_FUNCTION_PASSES = ("inferattrs", "ipsccp", "always-inline", "deadargelim", "globaldce")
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


class Dumps(NamedTuple):
    flags: Sequence[str] = ()
    coarse: bool = False  # passes that may change something go unprinted
    active: Sequence[str] = ()  # all the passes that may, if that is known
    buffered: Sequence[Stream] = ()
    events: Callable[[Iterable[str]], Iterator[Event]] = reported_changes

    def asked_of(self, task: Task) -> Task:
        return task._replace(flags=[*task.flags, *self.flags], buffered=self.buffered)


def optimiser_dumps(text: str, functions: Mapping[str, Listing], options: Options) -> Dumps:
    """A user's own pipeline is always shown pass by pass, unless it includes a whole level."""
    pipeline, chosen, active = options.llvm_pipeline, [], []
    flags = [_LOCATIONS, "-print-loop-func-scope", *OPTIMISER_FLAGS]
    flags += ["-print-pass-numbers"] * ("print" in pipeline)
    if not pipeline or re.search(r"<O[0-3sz]", pipeline):
        chosen = _main_passes(_effective_rows(functions), _MODULE_PASSES, _FUNCTION_PASSES)
    if not pipeline and isinstance(options.opt, int):
        active = active_optimiser_passes(text, processor_of(options))
    if active and not chosen and _can_compare_ir(text, options):
        # Promoting arguments and splitting coroutines change functions that are not printed then.
        earlier = [
            *_AFTER_FUNCTION_PASSES,
            *["inline"] * (options.opt == 3 or "@llvm.coro." in text),
        ]
        flags += [_each("print-after", active), _each("print-before", earlier)]
        return Dumps(flags, False, active, ("dbgs", "errs"), compared_ir)
    flags += ["-print-changed", "-print-before-changed", *_only(chosen or active)]
    return Dumps(flags, bool(chosen), active)


def _can_compare_ir(text: str, options: Options) -> bool:
    """The reader finds its way by some passes. And each deleted loop has the module printed."""
    has_landmarks = options.opt and {*_AFTER_FUNCTION_PASSES, "inline"}.isdisjoint(
        options.llvm_disable
    )
    return bool(has_landmarks) and len(text) <= _LONGEST_REPRINTED and can_buffer()


def code_generator_dumps(text: str, processor: Processor, level: int) -> Dumps:
    # Our rows hide the registers that a call preserves, and the instructions' numbers.
    brief = ("-print-regmask-num-regs=0", "-print-slotindexes=false")
    rows = len(_INSTRUCTION.findall(text))
    chosen = _main_passes(rows, _ENDS_OF_CODE_GENERATION, _MACHINE_PASSES)
    passes = chosen or active_machine_passes(text, processor, level)
    flags = [_LOCATIONS, *brief, *MACHINE_FLAGS]
    # Only RISC-V's baseline is known to run no pass between the outliner and that which shows it.
    outlines = "minsize" in text and "riscv-expand-pseudo" in passes
    if (
        processor.target
        and "" not in passes
        and (processor.is_baseline or not outlines)
        and can_buffer()
    ):
        earlier = ["register-coalescer"] * ("liveintervals" in passes)
        earlier += ["riscv-expand-pseudo"] * outlines
        flags += [_each("print-after", passes), *[_each("print-before", earlier)] * bool(earlier)]
        # With a buffer for `dbgs` too, a remark could overtake the end of the dump before it.
        return Dumps(flags, bool(chosen), buffered=("errs",), events=compared_machine_code)
    return Dumps([*flags, "-print-changed", *_only(passes)], coarse=bool(chosen))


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


def _main_passes(rows: int, fewest: Sequence[str], main: Sequence[str]) -> list[str]:
    """Empty for a module that is small enough to show every pass."""
    if rows <= _LARGE_ROWS:
        return []
    return [*fewest] if rows > _HUGE_ROWS else [*fewest, *main]


def _only(passes: Sequence[str]) -> list[str]:
    return [_each("filter-passes", passes)] if passes else []


def _each(flag: str, passes: Sequence[str]) -> str:
    return f"-{flag}={','.join(passes)}"
