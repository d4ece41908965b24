"""The passes that cannot change a row of a given program, and so need not be printed.

LLVM's filter can only list the passes to print. A test compares the stages with those of a run
that prints everything.
"""

import re
from functools import lru_cache

from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import run
from compiler.llvm.processors import target_lines
from compiler.support.processor import Processor

# Of -O0 to -O3. The rest serve OpenMP, profiles, vector libraries, GPUs or position-independent
# code, none of which we ask for, or they touch only analyses and metadata.
_OPTIMISER = """
    inferattrs simplifycfg sroa early-cse callsite-splitting ipsccp globalopt mem2reg instcombine
    always-inline inline function-attrs argpromotion jump-threading correlated-propagation
    aggressive-instcombine tailcallelim reassociate constraint-elimination loop-simplify lcssa
    loop-instsimplify loop-simplifycfg licm loop-rotate simple-loop-unswitch loop-idiom indvars
    loop-deletion loop-unroll-full vector-combine mldst-motion gvn sccp bdce adce memcpyopt dse
    deadargelim globaldce rpo-function-attrs drop-unnecessary-assumes loop-vectorize
    infer-alignment loop-load-elim slp-vectorizer loop-unroll instsimplify constmerge"""
# These act only where the IR has one of the words.
_OPTIMISER_IF_ASKED = {
    "coro-early coro-elide coro-split coro-annotation-elide coro-cleanup": "@llvm.coro.",
    "ee-instrument": '"instrument-function',
    "lower-expect": "@llvm.expect.",
    "lower-constant-intrinsics": "@llvm.objectsize. @llvm.is.constant.",
    "lower-allow-check alloc-token": "@llvm.allow. @llvm.alloc.token sanitize_alloc_token",
    "alignment-from-assumptions": '"align"',
    "move-auto-init annotation-remarks": "!annotation",
    "elim-avail-extern": "available_externally",
    "float2int libcalls-shrinkwrap": "half float double fp128 x86_fp80",
    "div-rem-pairs": "div",
    "loop-distribute transform-warning": ".enable .count .width .full",  # a loop's pragmas
}

_ANALYSES = """
    machinedomtree machinepostdomtree machine-domfrontier machine-loops machine-cycles
    machine-block-freq lazy-machine-block-freq machine-trace-metrics slotindexes livestacks
    virtregmap liveregmatrix edge-bundles gc-analysis spill-code-placement regallocscoringpass
    reaching-defs-analysis machine-sanmd machine-opt-remark-emitter stack-frame-layout
    removeredundantdebugvalues livedebugvars livedebugvalues"""
# Idle on a baseline processor. They serve its extensions, or add only what our rows hide.
# So do those without a name.
_BEYOND_THE_BASELINE = """
    riscv-vector-peephole riscv-vl-optimizer riscv-insert-vsetvli riscv-vmv0-elimination
    riscv-insert-write-vxrm riscv-insert-read-write-csr riscv-push-pop-opt riscv-move-merge
    riscv-make-compressible riscv-prera-zilsd-opt riscv-load-store-opt riscv-asm-printer
    riscv-indirect-branch-tracking postmisched post-RA-sched cfi-fixup cfi-instr-inserter
    x86-domain-reassignment x86-suppress-apx-for-relocation tilepreconfig x86-tile-config
    x86-lower-tile-copy x86-compress-evex x86-lvi-load x86-lvi-ret x86-seses x86-asm-printer
    rename-independent-subregs"""
_MACHINE_IF_ASKED = {
    "fentry-insert": "fentry-call",
    "patchable-function": "patchable-function",
    "funclet-layout": "personality",
    "kcfi": "kcfi",
    "stack-coloring": "llvm.lifetime.",
    "pseudo-probe-inserter": "pseudo_probe pseudoprobe",
    "remove-loads-into-fake-uses": "llvm.fake.use",
    "stackmap-liveness": "patchpoint",
    "xray-instrumentation": "xray",
    "fixup-statepoint-caller-saved": "statepoint deopt",
    "riscv-expand-atomic-pseudo": "atomic cmpxchg",
    "x86-slh": "speculative_load_hardening",
    "x86-return-thunks": "fn_ret_thunk_extern",
}


def active_optimiser_passes(text: str, processor: Processor) -> list[str]:
    """Those of a level. Empty if we cannot tell, since a processor may add passes of its own."""
    # A profile in the IR wakes many more.
    if not processor.is_baseline or re.search("function_entry_count|!memprof|!callsite", text):
        return []
    return _OPTIMISER.split() + _asked_for(_OPTIMISER_IF_ASKED, text)


def active_machine_passes(text: str, processor: Processor, level: int) -> list[str]:
    idle = {*_ANALYSES.split(), *["", *_BEYOND_THE_BASELINE.split()] * processor.is_baseline}
    idle |= _MACHINE_IF_ASKED.keys() - _asked_for(_MACHINE_IF_ASKED, text)
    return [name for name in _machine_passes(processor, level) if name not in idle]


def _asked_for(table: dict[str, str], text: str) -> list[str]:
    asked = (names for names, words in table.items() if any(w in text for w in words.split()))
    return " ".join(asked).split()


@lru_cache(64)
def _machine_passes(processor: Processor, level: int) -> list[str]:
    """A pass without a name is listed as ""."""
    text = target_lines(processor) + "define void @f() {\n  ret void\n}\n"
    (output,) = run(tasks.emit_assembly(text, processor, level, ["-print-changed"]))
    names = re.findall(r"\*\*\* IR Dump After .*?(?:\(([^()]*)\))? on f ", output.log)
    return list(dict.fromkeys(names))
