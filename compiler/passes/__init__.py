"""The optimisation passes by name, and the list that each level runs."""

from compiler.driver.context import FunctionPass, ModulePass, Pass
from compiler.passes.calls import const_args, inline, tail_recursion
from compiler.passes.loops import licm, loop_delete, loop_idiom, loop_reduce, loop_rotate, unroll
from compiler.passes.memory import (
    copy_elide,
    dse,
    mem2reg,
    mem_forward,
    narrow_load,
    split_addresses,
    sroa,
)
from compiler.passes.scalar import (
    cfg_clean,
    constfold,
    dce,
    fast_remainder,
    gvn,
    jump_thread,
    local_cse,
    ranges,
    sccp,
    sink,
    strength_reduce,
)

PASSES: dict[str, Pass] = {
    pass_.name: pass_
    for pass_ in (
        FunctionPass("mem2reg", mem2reg.run),
        FunctionPass("sroa", sroa.run),
        FunctionPass("dce", dce.run),
        FunctionPass("constfold", constfold.run),
        FunctionPass("sccp", sccp.run),
        FunctionPass("cfg-clean", cfg_clean.run),
        ModulePass("inline", inline.run),
        ModulePass("const-args", const_args.run),
        FunctionPass("tail-recursion", tail_recursion.run),
        ModulePass("copy-elide", copy_elide.run),
        ModulePass("mem-forward", mem_forward.run),
        FunctionPass("narrow-load", narrow_load.run),
        ModulePass("dse", dse.run),
        FunctionPass("local-cse", local_cse.run),
        FunctionPass("gvn", gvn.run),
        FunctionPass("jump-thread", jump_thread.run),
        ModulePass("ranges", ranges.run),
        FunctionPass("sink", sink.run),
        FunctionPass("loop-rotate", loop_rotate.run),
        ModulePass("licm", licm.run),
        ModulePass("loop-idiom", loop_idiom.run),
        ModulePass("loop-delete", loop_delete.run),
        ModulePass("unroll", unroll.run),
        FunctionPass("loop-reduce", loop_reduce.run),
        ModulePass("strength-reduce", strength_reduce.run),
        FunctionPass("fast-remainder", fast_remainder.run),
        FunctionPass("split-addresses", split_addresses.run),
    )
}

_SIMPLIFY = ("mem2reg", "sroa", "local-cse", "constfold", "cfg-clean", "tail-recursion")
_ACROSS_CALLS = ("inline", "const-args", "copy-elide", "sroa", "sccp", "cfg-clean")
_REDUNDANCY = ("loop-rotate", "jump-thread", "mem-forward", "gvn", "ranges", "dce", "cfg-clean")
_LOOPS = ("licm", "loop-idiom", "loop-delete", "fast-remainder", "unroll", "cfg-clean")
_MEMORY = ("mem-forward", "dse", "narrow-load")
_CHEAPER = ("strength-reduce", "loop-reduce", "split-addresses")
_TIDY = ("gvn", "dce", "sink", "cfg-clean")

LEVELS: dict[int, tuple[str, ...]] = {
    0: (),
    1: ("mem2reg", "sroa", "sccp", "constfold", "gvn", "licm", "dce", "cfg-clean"),
    2: (*_SIMPLIFY, *_ACROSS_CALLS, *_REDUNDANCY, *_LOOPS, *_MEMORY, *_CHEAPER, *_TIDY),
}
