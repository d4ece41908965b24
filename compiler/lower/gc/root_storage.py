"""Moves every pointer in memory to where the collector can find it.

A stack map can name a register, or a slot at a fixed offset in the frame. That leaves out globals,
which are registered in a table; `byval` arguments, which are copied into the frame; and arrays that
are sized at run time, which move to the heap:

Before:
    %array = alloca ptr, i64 %n

After:
    %v8 = mul i64 %n, 8
    %array.9 = call ptr @rx.alloc(ptr @"rx.type.[ptr].3", i64 %v8)
"""

from compiler.analysis.heap import descriptor, pointer_runs
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import (
    I8,
    I64,
    PTR,
    VOID,
    IntType,
    array_type,
    function_type,
    holds_pointer,
    int_type,
)
from compiler.ir.values import NULL, Constant, Global, Value, const, const_aggregate
from compiler.support.diagnostics import START, Diagnostic, SourceError

SET_ROOTS = "rx.gc.set_roots"
_OBJECT_ALIGN = 8  # the alignment that the heap guarantees


def _after_allocas(function: Function) -> Instr:
    return next(instr for instr in function.entry.instrs if instr.op is not Op.ALLOCA)


def copy_byval_params(function: Function, ctx: Context) -> None:
    """No stack map names the caller's copy, so ours is made before any call that may collect."""
    for param in function.params:
        type_ = param.attrs.byval
        if type_ and holds_pointer(type_):
            slot = Builder.before(function.entry.instrs[0]).alloca(type_, f"{param.name}.copy")
            slot.align = param.attrs.align
            param.replace_uses(slot)
            size = function.module.layout.size(type_)
            Builder.before(_after_allocas(function)).memcpy(slot, param, size)
            ctx.remark(slot, f"copied {param.ref} into this frame, where a stack map can name it")


def move_dynamic_allocas(function: Function, ctx: Context) -> None:
    for slot in function.instrs():
        is_fixed = not slot.args and slot.block is function.entry
        if slot.op is Op.ALLOCA and not is_fixed and holds_pointer(slot.element):
            # `llvm.gcroot` takes only an `alloca`, which this is about to stop being.
            function.erase_all([user for user in slot.users if user.intrinsic == "gcroot"])
            moved = _allocate_on_heap(slot, ctx.target.word_bits)
            message = "moved to the heap: it holds pointers, and has no fixed offset in the frame"
            ctx.remark(slot, message, by=moved)
            slot.replace_with(moved)


def _allocate_on_heap(slot: Instr, word_bits: int) -> Instr:
    """For a stricter alignment than the heap's, allocate more and round the address up.

    The padding is not known until run time, so each word of such an object is scanned as a pointer.
    """
    module, builder = slot.function.module, Builder.before(slot)
    word = int_type(word_bits)
    # Its size is an i64, and types have been legalised already: on RV32 that is two words.
    upper: list[Value] = [] if word is I64 else [const(word, 0)]
    allocate = module.declare("rx.alloc", function_type(PTR, [PTR, word] + [word] * len(upper)))
    name, line = f"[{slot.element.text}]", slot.span.line if slot.span else 0
    size, align = _size_of(slot, builder, word), slot.align or module.layout.align(slot.element)
    if align <= _OBJECT_ALIGN:
        kind = descriptor(module, slot.element, name, line, array=True)
        return builder.call(allocate, [kind, size, *upper], slot.name)
    runs = pointer_runs(module.layout, array_type(slot.element, 2))
    # Scanning word by word would miss a pointer that straddles two words.
    if any((run.offset | run.step) % module.layout.pointer_bytes for run in runs):
        message = "the collector cannot find packed pointers in a run-time `alloca` aligned above 8"
        raise SourceError(Diagnostic(message, slot.span or START, help="write `align 8`"))
    room = builder.binary(Op.ADD, size, const(word, align - _OBJECT_ALIGN))
    start = builder.call(allocate, [descriptor(module, PTR, name, line, array=True), room, *upper])
    negated = builder.binary(Op.SUB, const(word, 0), builder.cast(Op.PTRTOINT, start, word))
    padding = builder.binary(Op.AND, negated, const(word, align - 1))
    return builder.gep(I8, start, [padding], slot.name)


def _size_of(slot: Instr, builder: Builder, word: IntType) -> Value:
    size = const(word, slot.function.module.layout.size(slot.element))
    if not slot.args:
        return size
    count = slot.args[0]
    assert isinstance(count.type, IntType)
    if count.type is not word:
        count = builder.cast(Op.ZEXT if count.type.bits < word.bits else Op.TRUNC, count, word)
    return builder.binary(Op.MUL, count, size)


def register_globals(module: Module, ctx: Context) -> None:
    main = module.functions.get("main")
    # The table is registered from `main`, and once: pasted IR may do so already.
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
        call = Builder.before(_after_allocas(main)).call(set_roots, [module.add_global(table)])
        ctx.remark(call, "the globals that hold pointers are roots too")
