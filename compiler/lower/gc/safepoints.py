"""The `gc-safepoints` stage: make every pointer findable, add the polls, and name the roots."""

from itertools import chain

from compiler.analysis.heap import Collecting, uses_collector
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.lower.gc.polls import POLL, insert_polls
from compiler.lower.gc.root_arrays import gather_roots
from compiler.lower.gc.root_storage import copy_byval_params, move_run_time_slots, register_globals
from compiler.lower.gc.roots import RootLiveness, Roots
from compiler.lower.gc.slots import Part, zero_part

_NAMED_ROOTS = 8  # in one remark
_ORIGIN_STEPS = 6


def insert_safepoints(module: Module, ctx: Context) -> None:
    if not uses_collector(module):
        return
    collecting = Collecting(module)
    functions = [f for f in module.definitions() if f in collecting.functions]
    has_polls = POLL in module.functions  # it has placed its own, or is this stage's output
    register_globals(module, ctx)
    for function in module.definitions():
        if function not in collecting.functions:
            ctx.decline(function, "no safepoints: it cannot reach an allocation")
    for function in functions:
        move_run_time_slots(function, ctx)
        copy_byval_params(function, ctx)
        if not has_polls:
            insert_polls(function, collecting, ctx)
    collecting = Collecting(module)
    for function in functions:
        _settle_roots(function, collecting, ctx)


def _settle_roots(function: Function, collecting: Collecting, ctx: Context) -> None:
    liveness = RootLiveness(function, collecting)
    if gather_roots(function, liveness, collecting, ctx):
        liveness = RootLiveness(function, collecting)
    if stale := liveness.stale_parts():
        for instr, parts in stale:
            _zero(instr, parts, ctx)
        liveness = RootLiveness(function, collecting)
    at_calls = liveness.at_calls()
    for value in dict.fromkeys(chain.from_iterable(r.values for r in at_calls.values())):
        _name_after_origin(value)
    for call, roots in at_calls.items() if ctx.recorder else ():
        ctx.remark_row(function.name, call.id, _describe(roots), call.span, "note")


def _name_after_origin(root: Local) -> None:
    """Name a pointer that the compiler made by the variable that it was reached from."""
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
    slot, anchor = parts[0].slot, start_of_life
    if anchor is slot:
        later = slot.block.instrs[slot.block.instrs.index(slot) :]
        anchor = next(instr for instr in later if instr.op is not Op.ALLOCA)
    builder = Builder.before(anchor, start_of_life)
    for part in parts:
        zeroing = zero_part(builder, part)
    ctx.remark(zeroing, f"zeroed pointers of {slot.ref}: a collection may come before they are set")
