"""`gc-safepoints`: let the collector find every pointer, and give it places to run.

A safepoint is a call during which the collector may run. Its roots are the pointers that are still
needed afterwards, and the back end lists them in a stack map. This stage moves pointers to where a
map can name them (root_storage.py, root_arrays.py), adds polls (polls.py), and zeroes pointers that
a collection could scan before they are set.

Before:
    %new = call ptr @rx.alloc(ptr %type, i64 8)      <- may request a collection, but runs none
    ret ptr %new

After:
    %new = call ptr @rx.alloc(ptr %type, i64 8)
    %gc.pending = load i32, ptr @rx.gc.pending
    %gc.wanted = icmp ne i32 %gc.pending, 0
    br i1 %gc.wanted, label %gc.poll, label %gc.resume
    gc.resume:
    ret ptr %new
    gc.poll:
    call void @rx.gc.poll()                          <- a safepoint, whose one root is %new
    br label %gc.resume
"""

from itertools import chain

from compiler.analysis.heap import Collecting, uses_collector
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.lower.gc.polls import POLL, insert_polls
from compiler.lower.gc.root_arrays import merge_roots_into_arrays
from compiler.lower.gc.root_storage import copy_byval_params, move_dynamic_allocas, register_globals
from compiler.lower.gc.roots import RootLiveness, Roots
from compiler.lower.gc.slots import Part, zero_part

_NAMED_ROOTS = 8  # in one remark
_ORIGIN_STEPS = 6  # bounds the search for a variable's name, which could circle through phis


def insert_safepoints(module: Module, ctx: Context) -> None:
    if not uses_collector(module):
        return
    collecting = Collecting(module)
    functions = [f for f in module.definitions() if f in collecting.functions]
    # Pasted IR may have polls already: written by hand, or added by an earlier run of this stage.
    has_polls = POLL in module.functions
    register_globals(module, ctx)
    for function in module.definitions():
        if function not in collecting.functions:
            ctx.decline(function, "no safepoints: it cannot reach an allocation")
    for function in functions:
        move_dynamic_allocas(function, ctx)
        copy_byval_params(function, ctx)
        if not has_polls:
            insert_polls(function, collecting, ctx)
    collecting = Collecting(module)  # again: the calls that were just added may collect too
    for function in functions:
        _finalize_roots(function, collecting, ctx)


def _finalize_roots(function: Function, collecting: Collecting, ctx: Context) -> None:
    liveness = RootLiveness(function, collecting)
    if merge_roots_into_arrays(function, liveness, collecting, ctx):
        liveness = RootLiveness(function, collecting)
    if uninitialized := liveness.uninitialized_parts():
        for instr, parts in uninitialized:
            _zero(instr, parts, ctx)
        liveness = RootLiveness(function, collecting)
    at_calls = liveness.at_calls()
    for value in dict.fromkeys(chain.from_iterable(r.values for r in at_calls.values())):
        _name_after_origin(value)
    for call, roots in at_calls.items() if ctx.recorder else ():
        ctx.remark_row(function.name, call.id, _describe(roots), call.span, "note")


def _name_after_origin(root: Local) -> None:
    """Label a temporary pointer with the source variable that it was derived from."""
    if root.variable or not isinstance(root, Instr):
        return
    origin: Value = root
    for _ in range(_ORIGIN_STEPS):
        if not isinstance(origin, Instr) or origin.op not in (Op.GEP, Op.LOAD, Op.PHI):
            return
        earlier = [arg for arg in origin.args if isinstance(arg, Local) and arg.id < origin.id]
        origin = earlier[0] if origin.op is Op.PHI and earlier else origin.args[0]
        if isinstance(origin, Local) and origin.variable:
            root.variable = f"from {origin.variable.removeprefix('from ')}"
            root.touch()
            return


def _describe(roots: Roots) -> str:
    names = [value.variable or value.ref for value in roots.values]
    names += [f"{slot.variable or slot.ref} (in memory)" for slot in roots.slots]
    if not names:
        return "safepoint without roots"
    more = f" and {len(names) - _NAMED_ROOTS} more" if len(names) > _NAMED_ROOTS else ""
    return f"safepoint; roots: {', '.join(names[:_NAMED_ROOTS])}{more}"


def _zero(start_of_life: Instr, parts: list[Part], ctx: Context) -> None:
    """Without this, the collector would take whatever the stack held before for pointers."""
    slot, anchor = parts[0].slot, start_of_life
    if anchor is slot:
        later = slot.block.instrs[slot.block.instrs.index(slot) :]
        anchor = next(instr for instr in later if instr.op is not Op.ALLOCA)
    builder = Builder.before(anchor, start_of_life)
    for part in parts:
        zeroing = zero_part(builder, part)
    ctx.remark(zeroing, f"zeroed pointers of {slot.ref}: a collection may come before they are set")
