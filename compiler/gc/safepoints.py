"""The `gc-safepoints` stage: make every pointer findable, and add the polls.

A stack map can name a register or a slot at a fixed place in the frame. Pointers that live
anywhere else (globals, `byval` arguments, arrays sized at run time) are dealt with here.
"""

from itertools import chain

from compiler.analysis.heap import Collecting, descriptor, uses_collector
from compiler.context import Context
from compiler.gc.polls import POLL, insert_polls
from compiler.gc.roots import RootLiveness, Roots, live_roots
from compiler.gc.slots import Part
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.types import I8, I64, PTR, VOID, IntType, array_type, function_type, holds_pointer
from compiler.ir.values import NULL, Constant, Global, Value, const, const_aggregate

SET_ROOTS = "rx.gc.set_roots"
_NAMED_ROOTS = 8  # in one remark
_ORIGIN_STEPS = 6


def insert_safepoints(module: Module, ctx: Context) -> None:
    with ctx.ir_stage("gc-safepoints", "gc", module):
        if uses_collector(module):
            _prepare(module, ctx)


def _prepare(module: Module, ctx: Context) -> None:
    collecting = Collecting(module)
    functions = [f for f in module.definitions() if f in collecting.functions]
    has_polls = POLL in module.functions  # it has placed its own, or is this stage's output
    _register_globals(module, ctx)
    for function in module.definitions():
        if function not in collecting.functions:
            ctx.decline(function, "no safepoints: it cannot reach an allocation")
    for function in functions:
        _copy_byval_params(function, ctx)
        _move_run_time_slots(function, ctx)
        if not has_polls:
            insert_polls(function, collecting, ctx)
    collecting = Collecting(module)
    for function in functions:
        for instr, parts in RootLiveness(function, collecting).stale_parts():
            _zero(instr, parts, ctx)
        at_calls = live_roots(function, collecting)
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


def _after_slots(function: Function) -> Instr:
    return next(instr for instr in function.entry.instrs if instr.op is not Op.ALLOCA)


def _zero(start_of_life: Instr, parts: list[Part], ctx: Context) -> None:
    slot, anchor = parts[0].slot, start_of_life
    if anchor is slot:
        later = slot.block.instrs[slot.block.instrs.index(slot) :]
        anchor = next(instr for instr in later if instr.op is not Op.ALLOCA)
    builder = Builder.before(anchor, start_of_life)
    for _, start, end in parts:
        address = builder.gep(I8, slot, [const(I64, start)]) if start else slot
        if end - start == slot.function.module.layout.pointer_bytes:
            zeroing = builder.store(NULL, address, align=1 if start % 8 else 0)
        else:
            zeroing = builder.memset(address, const(I8, 0), end - start)
    ctx.remark(zeroing, f"zeroed pointers of {slot.ref}: a collection may come before they are set")


def _copy_byval_params(function: Function, ctx: Context) -> None:
    for param in function.params:
        type_ = param.attrs.byval
        if type_ and holds_pointer(type_):
            slot = Builder.before(function.entry.instrs[0]).alloca(type_, f"{param.name}.copy")
            slot.align = param.attrs.align
            param.replace_uses(slot)
            size = function.module.layout.size(type_)
            Builder.before(_after_slots(function)).memcpy(slot, param, size)
            ctx.remark(slot, f"copied {param.ref} into this frame, where a stack map can name it")


def _move_run_time_slots(function: Function, ctx: Context) -> None:
    module = function.module
    for slot in function.instrs():
        if slot.op is not Op.ALLOCA or not holds_pointer(slot.element):
            continue
        if not slot.args and slot.block is function.entry:
            continue
        builder = Builder.before(slot)
        size: Value = const(I64, module.layout.size(slot.element))
        if slot.args:
            count = slot.args[0]
            assert isinstance(count.type, IntType)
            if count.type is not I64:
                count = builder.cast(Op.ZEXT if count.type.bits < 64 else Op.TRUNC, count, I64)
            size = builder.binary(Op.MUL, count, size)
        line = slot.span.line if slot.span else 0
        kind = descriptor(module, slot.element, f"[{slot.element.text}]", line, array=True)
        allocate = module.declare("rx.alloc", function_type(PTR, (PTR, I64)))
        moved = builder.call(allocate, [kind, size], slot.name)
        ctx.remark(slot, "moved to the heap: it holds pointers, and has no fixed place", by=moved)
        slot.replace_with(moved)


def _register_globals(module: Module, ctx: Context) -> None:
    main = module.functions.get("main")
    if not main or not main.blocks or SET_ROOTS in module.functions:
        return
    entries: list[Constant] = []
    for variable in list(module.globals.values()):
        if variable.init and not variable.constant and holds_pointer(variable.value_type):
            entries += [variable, descriptor(module, variable.value_type, variable.ref, 0)]
    if entries:
        init = const_aggregate(array_type(PTR, len(entries) + 1), [*entries, NULL])
        table = Global(module.unused_name("rx.roots"), init.type, init, constant=True)
        set_roots = module.declare(SET_ROOTS, function_type(VOID, (PTR,)))
        call = Builder.before(_after_slots(main)).call(set_roots, [module.add_global(table)])
        ctx.remark(call, "the globals that hold pointers are roots too")
