"""Devirtualisation: turn a call through a table of methods into direct calls, which can be inlined.

Before:
    %method = load ptr, ptr %table
    %area = call i32 %method(i32 %size)        <- the only constant table holds @square here
After:
    %is.target = icmp eq ptr %method, @square
    br i1 %is.target, label %direct, label %other
    direct:
    %area.13 = call i32 @square(i32 %size)
    ...
    %area = call i32 %method(i32 %size)        <- for any table that we cannot see

Where the table is known, constfold has made the call direct already. Otherwise the constant tables
of the module suggest who may be called: those that have a function of the right type at the offset
which is loaded. It is only a guess, and each is tested, so a wrong one costs time alone.
"""

from collections.abc import Iterator
from functools import cache

from compiler.analysis.calls import CallGraph
from compiler.analysis.locations import path_of
from compiler.analysis.loops import loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.layout import Layout
from compiler.ir.nodes import Function, Instr, Module, made_by
from compiler.ir.ops import Op
from compiler.ir.types import VOID, Type, holds_pointer
from compiler.ir.values import ConstAggregate, Value
from compiler.passes.helpers.branches import remove_all_unreachable

MOST_TARGETS = 2  # each takes a test
LARGEST_TARGET = 40  # instructions. A longer one would not be inlined, so nothing would be gained
_ABOVE_A_VTABLE = 2  # words: C++ points past the offset and the type's record


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    calls = [
        call
        for function in module.definitions()
        for call in function.calls()
        if made_by(call.args[0], Op.LOAD)
    ]
    if not calls:
        return
    layout, depths = module.layout, CallGraph(module).depths
    methods: dict[tuple[int, Type], dict[Function, None]] = {}  # by offset and signature
    for table in module.globals.values():
        start = _ABOVE_A_VTABLE * layout.pointer_bytes if table.name.startswith("_ZTV") else 0
        for offset, method in _methods(table.init, -start, layout) if table.constant else ():
            methods.setdefault((offset, method.signature), {})[method] = None
    often = [c for c in calls if depths[c.function] + loops(c.function).depth(c.block)]
    is_small = cache(lambda f: len(f.instrs()) <= LARGEST_TARGET and not _calls_on(f))
    for call in reversed(often):  # so that the tails which are split off are short
        load = call.args[0]
        assert isinstance(load, Instr)
        entry = path_of(load.args[0], layout)
        targets = () if entry.terms else methods.get((entry.offset, call.element), ())
        if len(targets) > MOST_TARGETS:
            ctx.decline(call, f"kept the indirect call: any of {len(targets)} methods may be meant")
            continue
        for target in filter(is_small, targets):
            _try_first(call, target, ctx)


def _calls_on(method: Function) -> bool:
    """Whether it makes an indirect call itself, which may lead back to it."""
    return not all(call.callee for call in method.calls())


def _methods(table: Value | None, offset: int, layout: Layout) -> Iterator[tuple[int, Function]]:
    if isinstance(table, Function) and table.blocks and not table.weak:
        yield offset, table
    elif isinstance(table, ConstAggregate) and holds_pointer(table.type):
        for index, member in enumerate(table.elements):
            yield from _methods(member, offset + layout.offset(table.type, index), layout)


def _try_first(call: Instr, target: Function, ctx: Context) -> None:
    head, function = call.block, call.function
    join = split_block(head.instrs[head.instrs.index(call) + 1], "called")
    Builder(head, call).jump(join)
    other = split_block(call, "other")
    direct = function.add_block("direct", after=head)
    direct.span = call.span
    builder = Builder(head, call)
    builder.branch(builder.icmp("eq", call.args[0], target, "is.target"), direct, other)
    builder.move_to_end(direct)
    copy = builder.copy(call, [target, *call.args[1:]])
    if journal := function.module.journal:
        journal.copied(function, {call: copy})
    builder.jump(join)
    if call.type is not VOID:
        result = builder.phi(call.type, call.name, join)
        call.replace_uses(result)
        result.add_incoming(copy, direct)
        result.add_incoming(call, other)
    why = f"few tables have a method of this type there; any other takes {other.ref}"
    ctx.remark(copy, f"calls {target.ref} directly, if that is the method in the table: {why}")
