"""`legalize`: leave only the types and intrinsics that the target's code generator takes.

Our own back end knows i1, i8, i16, i32, floats, pointers and, on RV64, i64. LLVM takes nearly
anything: for it, only what would call a library that we lack, or hide a pointer from a stack map,
has to go.

Before:
    define i128 @f(i128 %a, i128 %b) {
    entry:
    %r = add i128 %a, %b

After:
    define { i64, i64 } @f(i64 %a.p0, i64 %a.p1, i64 %b.p0, i64 %b.p1) {
    entry:
    %r.p0 = add i64 %a.p0, %b.p0
    %v11 = icmp ult i64 %r.p0, %b.p0                 <- the carry: the low sum wrapped
    %v12 = zext i1 %v11 to i64
    %v13 = add i64 %a.p1, %b.p1
    %r.p1 = add i64 %v13, %v12
"""

from functools import partial

from compiler.analysis.heap import uses_collector
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.intrinsics import ON_FLOATS, PURE
from compiler.ir.nodes import PLAIN, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import I1, I8, I16, I32, I64, PTR, VOID, Type, function_type, int_type
from compiler.lower.legalize.breakdown import TypeBreakdown
from compiler.lower.legalize.division import DivisionExpander
from compiler.lower.legalize.emitter import is_wide
from compiler.lower.legalize.floats import FloatExpander, lacks_float_operation
from compiler.lower.legalize.formats import expand_formats
from compiler.lower.legalize.integers import IntegerSplitter, integer_parts
from compiler.lower.legalize.intrinsics import IntrinsicExpander
from compiler.lower.legalize.multiplication import expand_products
from compiler.lower.legalize.results import ResultsThroughMemory, give_main_a_status, is_oversized
from compiler.lower.legalize.rewriter import drop_unused_intrinsics, types_in
from compiler.lower.legalize.soft_float import define_soft_float
from compiler.lower.legalize.splitter import split_module
from compiler.targets import Target

_ALWAYS_LEGAL = frozenset({VOID, PTR, I1, I8, I16, I32})
_ALLOCATE = function_type(PTR, (PTR, I64))


def legalize(module: Module, ctx: Context) -> None:
    for function in define_soft_float(module):
        ctx.remark(function, "defined here, since it is declared with integers in place of floats")
    expand_formats(module, ctx)
    give_main_a_status(module, ctx)
    target = ctx.target
    own_back_end, word_bits = target.own_back_end, target.word_bits
    _expand_intrinsics(module, ctx)
    if word_bits == 32:
        _give_allocations_two_words(module)
    legal = _ALWAYS_LEGAL | {int_type(word_bits)}
    unusual = [f for f in module.definitions() if not types_in(f) <= legal]
    if not unusual and word_bits == 64:  # else the runtime's declarations may still have an i64
        return
    # These expansions come first: they emit wide operations, which are then split too.
    dividers: dict[Type, Function] = {}
    for function in unusual:
        if any(lacks_float_operation(instr, target) for instr in function.instrs()):
            FloatExpander(function, ctx, dividers).run()
        if any(is_wide(type_, word_bits) for type_ in types_in(function)):
            DivisionExpander(function, ctx, dividers).run()
    expand_products(module, ctx)
    # LLVM splits integers itself.
    split = partial(integer_parts, word_bits=word_bits) if own_back_end else lambda _: None
    breakdown = TypeBreakdown(module.layout, word_bits, split, psabi=True)
    split_module(module, breakdown, lambda function: IntegerSplitter(function, ctx, breakdown))
    drop_unused_intrinsics(module)
    # LLVM's statepoints can only return what fits the result registers.
    if not own_back_end and uses_collector(module):
        for function in module.definitions():
            if any(map(is_oversized, types_in(function))):
                ResultsThroughMemory(function, ctx).run()


def _give_allocations_two_words(module: Module) -> None:
    """`rx.alloc` takes an i64. IR for a 32-bit machine may well give it just an i32."""
    allocate = module.functions.get("rx.alloc")
    if not allocate or allocate.blocks or allocate.signature.params not in ((PTR, I32), (PTR, I64)):
        return
    for function in module.definitions():
        for call in function.instrs():
            if call.callee is allocate and call.args[2].type is I32:
                builder = Builder.before(call)
                args = [call.args[1], builder.cast(Op.ZEXT, call.args[2], I64)]
                call.replace_with(builder.call_pointer(allocate, _ALLOCATE, args, [PLAIN] * 3))
    allocate.params[1].type, allocate.signature = I64, _ALLOCATE


def _expand_intrinsics(module: Module, ctx: Context) -> None:
    lacking = {f for f in module.functions.values() if _lacks(f, ctx.target)}
    if not lacking:
        return

    def is_lacking(instr: Instr) -> bool:
        return instr.callee in lacking

    for function in module.definitions():
        if any(map(is_lacking, function.instrs())):
            IntrinsicExpander(function, ctx, is_lacking).run()
    drop_unused_intrinsics(module)


def _lacks(function: Function, target: Target) -> bool:
    if function.intrinsic not in PURE or function.intrinsic in ON_FLOATS:
        return False
    # LLVM's own versions of the wide ones may divide, or call `__muloti4`.
    return target.own_back_end or is_wide(function.signature.params[0], target.word_bits)
