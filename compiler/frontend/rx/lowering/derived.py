"""`==` and `clone`, part by part.

Structs, arrays and vectors get a helper function each, which is how a recursive type can have them.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from compiler.frontend.rx import types
from compiler.frontend.rx.lowering import heap
from compiler.frontend.rx.lowering.emitter import Emitter, i32
from compiler.frontend.rx.lowering.unit import is_aggregate, is_void
from compiler.frontend.rx.types import Array, Box, Record, Ref, Type, Vec
from compiler.ir import types as ir
from compiler.ir.nodes import Function
from compiler.ir.values import FALSE, TRUE, Value


def equal_at(e: Emitter, type_: Type, left: Value, right: Value) -> Value:
    """Whether the values at two addresses are equal."""
    if is_void(type_):
        return TRUE
    if type_ is types.STR:
        return e.b.icmp("ne", e.call_runtime("rx.str.equal", ir.I32, left, right), i32(0))
    if is_aggregate(type_):
        return _call_equal(e, type_, left, right)
    return equal(e, type_, e.load(type_, left), e.load(type_, right))


def equal(e: Emitter, type_: Type, left: Value, right: Value) -> Value:
    if isinstance(type_, Ref | Box):
        return equal_at(e, type_.inner, left, right)
    if isinstance(type_, Vec):
        return _call_equal(e, type_, left, right)
    if type_ is types.STRING:
        return equal_at(e, types.STR, heap.text_of(e, left), heap.text_of(e, right))
    same = e.b.icmp("eq", left, right)
    if isinstance(type_, types.Lanes):
        return e.b.intrinsic("vector.reduce.and", ir.I1, [same])
    return same


def _call_equal(e: Emitter, type_: Type, left: Value, right: Value) -> Value:
    helper = _helper(e, type_, "eq", ir.I1, ("left", "right"), _write_equal)
    return e.b.call(helper, [left, right])


def _write_equal(e: Emitter, type_: Type, left: Value, right: Value) -> None:
    differ = e.block("differ")

    def unless(condition: Value) -> None:
        same = e.block("same")
        e.b.branch(condition, same, differ)
        e.start(same)

    if isinstance(type_, Vec):
        length = heap.length_of(e, left)
        unless(e.b.icmp("eq", length, heap.length_of(e, right)))
        with e.when(e.b.icmp("ne", length, i32(0)), "compare"):
            buffers = heap.elements_of(e, left), heap.elements_of(e, right)
            with e.counting(0, length, "each") as index:
                pair = [heap.element(e, type_.inner, buffer, index) for buffer in buffers]
                unless(equal_at(e, type_.inner, *pair))
    else:
        for part in _parts(e, type_, left, right):
            unless(equal_at(e, *part))
    e.b.ret(TRUE)
    e.start(differ)
    e.b.ret(FALSE)


def _parts(e: Emitter, type_: Type, a: Value, b: Value) -> Iterator[tuple[Type, Value, Value]]:
    """The fields of two structs side by side; or, inside a loop, the elements of two arrays."""
    if isinstance(type_, Record):
        for index, (name, field) in enumerate(type_.fields.items()):
            yield field, e.member(type_, a, i32(index), name), e.member(type_, b, i32(index), name)
    elif isinstance(type_, Array) and type_.length:
        with e.counting(0, i32(type_.length), "each") as position:
            yield type_.inner, e.member(type_, a, position), e.member(type_, b, position)


def clone(e: Emitter, type_: Type, source: Value, destination: Value | None) -> Value | None:
    """A deep copy of what is at `source`: a scalar is returned, an aggregate written to memory."""
    if not types.owns_heap(type_):
        return e.read(type_, source, destination)
    if destination and is_aggregate(type_):
        _call_clone(e, type_, source, destination)
        return None
    handle = e.load(type_, source)
    if isinstance(type_, Box):
        box = heap.new_box(e, type_)
        _clone_into(e, type_.inner, handle, box)
        return box
    if isinstance(type_, Vec):
        vec = heap.new_vec(e, type_)
        _call_clone(e, type_, handle, vec)
        return vec
    return heap.new_string(e, "from", heap.text_of(e, handle))


def _clone_into(e: Emitter, type_: Type, source: Value, destination: Value) -> None:
    if value := clone(e, type_, source, destination):
        e.store(value, destination)


def _call_clone(e: Emitter, type_: Type, source: Value, destination: Value) -> None:
    # One helper per line, since each object remembers the line that allocated it.
    helper = _helper(e, type_, "clone", ir.VOID, ("source", "copy"), _write_clone, e.line)
    e.b.call(helper, [source, destination])


def _write_clone(e: Emitter, type_: Type, source: Value, copy: Value) -> None:
    if isinstance(type_, Vec):
        inner, length = type_.inner, heap.length_of(e, source)
        with e.when(e.b.icmp("ne", length, i32(0)), "fill"):
            new = heap.fill_with_zeros(e, inner, copy, length)
            old = heap.elements_of(e, source)
            if types.owns_heap(inner):
                with e.counting(0, length, "each") as index:
                    _clone_into(e, inner, *(heap.element(e, inner, at, index) for at in (old, new)))
            else:
                heap.move_elements(e, inner, old, new, length)
    else:
        for part in _parts(e, type_, source, copy):
            _clone_into(e, *part)
    e.b.ret()


def _helper(
    e: Emitter,
    type_: Type,
    name: str,
    result: ir.Type,
    params: tuple[str, str],
    write: Callable[[Emitter, Any, Value, Value], None],
    variant: Hashable = None,
) -> Function:
    """Declared at its first use, and written when the program's own functions are done."""
    unit, key = e.unit, (name, type_, variant)
    if key not in unit.helpers:
        symbol = unit.module.unused_name(f"{name}.{type_}")
        signature = ir.function_type(result, (ir.PTR, ir.PTR))
        function = Function(unit.module, symbol, signature, params, internal=True, span=e.b.span)
        unit.helpers[key] = function

        def write_body() -> None:
            inner = e.for_function(function)
            write(inner, type_, *function.params)
            inner.finish()

        unit.pending.append(write_body)
    return unit.helpers[key]
