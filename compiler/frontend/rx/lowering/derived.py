"""`==` and `clone`, part by part. A part whose type has an `impl` of its own calls that.

Aggregates, vectors and slices get a helper function each, so that a type may be recursive.
"""

from collections.abc import Callable, Hashable, Iterator

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.lowering import enums, heap
from compiler.frontend.rx.lowering.emitter import Emitter, flattened, i32
from compiler.frontend.rx.lowering.layouts import Wide, is_enum, is_void
from compiler.frontend.rx.lowering.unit import Convention
from compiler.frontend.rx.mono.instances import is_pointer
from compiler.frontend.rx.types import Array, Type, handle_name
from compiler.ir import types as ir
from compiler.ir.nodes import PLAIN, Function
from compiler.ir.ops import Op
from compiler.ir.values import FALSE, TRUE, Value

_Write = Callable[[Emitter, Type, Value, Value], None]


def compare(e: Emitter, intrinsic: str, left: typed.Expr, right: typed.Expr) -> Value:
    """`a == b` came as `eq(&a, &b)`. Scalars are read at once, and need no address."""
    type_ = left.type.args[0]
    is_scalar = not types.is_unsized(type_) and e.is_scalar(type_)
    if is_scalar and not e.unit.instances.own_method("eq", type_):
        same = equal(e, type_, _referent(e, left), _referent(e, right))
    else:
        same = equal_at(e, type_, e.value(left), e.value(right))
    return same if intrinsic == "structural_eq" else e.b.binary(Op.XOR, same, TRUE)


def _referent(e: Emitter, reference: typed.Expr) -> Value:
    if isinstance(reference, typed.Borrow):
        return e.value(reference.operand)
    return e.load(reference.type.args[0], e.value(reference))


def equal_at(e: Emitter, type_: Type, left: Value, right: Value) -> Value:
    """Whether the values at two addresses are equal."""
    if is_void(type_):
        return TRUE
    if method := e.unit.instances.own_method("eq", type_):
        same = e.invoke(method, [left, right], None)
        assert same
        return same
    if type_ is types.STR:
        return e.b.icmp("eq", e.call_runtime("rx.bytes.compare", ir.I32, left, right), i32(0))
    if isinstance(type_, types.Slice) or e.is_aggregate(type_) or _has_variants_with_data(type_):
        return _call_equal(e, type_, left, right)
    return equal(e, type_, e.load(type_, left), e.load(type_, right))


def _has_variants_with_data(type_: Type) -> bool:
    return is_enum(type_) and not type_.head.is_fieldless_enum


def equal(e: Emitter, type_: Type, left: Value, right: Value) -> Value:
    if is_pointer(type_):
        return equal_at(e, type_.args[0], left, right)
    if handle_name(type_) == "Vec":
        return _call_equal(e, type_, left, right)
    if handle_name(type_) == "String":
        texts = heap.text_of(e, left), heap.text_of(e, right)
        return e.b.icmp("ne", e.call_runtime("rx.str.equal", ir.I32, *texts), i32(0))
    if isinstance(type_, types.Float):
        return e.b.fcmp("oeq", left, right)
    if _has_variants_with_data(type_):
        slots = e.slot(type_, "left"), e.slot(type_, "right")
        e.store(left, slots[0])
        e.store(right, slots[1])
        return _call_equal(e, type_, *slots)
    same = e.b.icmp("eq", left, right)
    if isinstance(type_, types.Lanes):
        return e.b.intrinsic("vector.reduce.and", ir.I1, [same])
    return same


def _call_equal(e: Emitter, type_: Type, left: Value, right: Value) -> Value:
    helper = _helper(e, type_, "eq", ir.I1, ("left", "right"), _write_equal)
    return e.b.call(helper, flattened([left, right]))


def _write_equal(e: Emitter, type_: Type, left: Value, right: Value) -> None:
    differ = e.block("differ")
    e.line_param = i32(0)  # every `==` on this type shares the helper, so no one line is to blame

    def unless(condition: Value) -> None:
        same = e.block("same")
        e.b.branch(condition, same, differ)
        e.start(same)

    if isinstance(type_, types.Slice) or handle_name(type_):
        length = _length(e, left)
        unless(e.b.icmp("eq", length, _length(e, right)))
        with e.when(e.b.icmp("ne", length, i32(0)), "compare"):
            buffers = _elements(e, left), _elements(e, right)
            with e.counting(0, length, "each") as index:
                pair = [heap.element(e, type_.args[0], buffer, index) for buffer in buffers]
                unless(equal_at(e, type_.args[0], *pair))
    else:
        if is_enum(type_):
            tags = [enums.discriminant(e, type_, at) for at in (left, right)]
            unless(e.b.icmp("eq", tags[0], tags[1]))
        for part in _parts(e, type_, left, right):
            unless(equal_at(e, *part))
    e.b.ret(TRUE)
    e.start(differ)
    e.b.ret(FALSE)


def _length(e: Emitter, sequence: Value) -> Value:
    return sequence.extra if isinstance(sequence, Wide) else heap.length_of(e, sequence)


def _elements(e: Emitter, sequence: Value) -> Value:
    return sequence.pointer if isinstance(sequence, Wide) else heap.elements_of(e, sequence)


def _parts(e: Emitter, type_: Type, a: Value, b: Value) -> Iterator[tuple[Type, Value, Value]]:
    """The fields of two values side by side, in a branch for `a`'s variant if they are enums; or,
    inside a loop, the elements of two arrays."""
    if isinstance(type_, Array):
        if type_.length:
            with e.counting(0, i32(type_.length), "each") as at:
                yield type_.inner, e.member(type_, a, at), e.member(type_, b, at)
        return
    variants = e.unit.instances.variants(type_)
    end = e.block("variant.end") if is_enum(type_) else None
    if end:
        blocks = [e.block("variant") if fields else end for fields in variants]
        enums.switch(e, type_, a, blocks)
    for variant, fields in enumerate(variants):
        if end and fields:
            e.start(blocks[variant])
        for index, field in enumerate(fields):
            first = enums.field(e, type_, a, variant, index)
            yield field, first, enums.field(e, type_, b, variant, index)
        if end and fields:
            e.b.jump(end)
    if end:
        e.start(end)


def _is_more_than_copy(e: Emitter, type_: Type) -> bool:
    known, instances = e.unit.owners, e.unit.instances
    if type_ not in known:
        if isinstance(type_, types.Adt) and not type_.args and _derives_copy(type_):
            return False  # as in Rust, whatever its fields' own `clone` would do
        known[type_] = bool(handle_name(type_) or instances.own_method("clone", type_)) or any(
            _is_more_than_copy(e, part) for part in instances.structural_parts("clone", type_)
        )
    return known[type_]


def _derives_copy(adt: types.Adt) -> bool:
    return {"Copy", "Clone"} <= {name.text for name in adt.head.item.derives}


def clone(e: Emitter, type_: Type, source: Value, destination: Value | None) -> Value | None:
    """A deep copy of what is at `source`: a scalar is returned, an aggregate written to memory."""
    if not _is_more_than_copy(e, type_):
        return e.read(type_, source, destination)
    if method := e.unit.instances.own_method("clone", type_):
        return e.invoke(method, [source], destination)
    if not handle_name(type_):
        copy = e.result_slot_for(type_, destination)
        assert copy
        _call_clone(e, type_, source, copy)
        return e.result_from(type_, copy)
    handle = e.load(type_, source)
    if isinstance(handle, Wide):
        inner = types.U8 if type_.args[0] is types.STR else type_.args[0].args[0]
        buffer = heap.new_buffer(e, inner, handle.extra)
        with e.when(e.b.icmp("ne", handle.extra, i32(0)), "fill"):
            _clone_elements(e, inner, handle.pointer, buffer, handle.extra)
        return Wide(buffer, handle.extra)
    if handle_name(type_) == "Box":
        box = heap.new_box(e, type_)
        _clone_into(e, type_.args[0], handle, box)
        return box
    if handle_name(type_) == "Vec":
        vec = heap.new_vec(e, type_)
        _call_clone(e, type_, handle, vec)
        return vec
    return heap.new_string(e, "from", heap.text_of(e, handle))


def _clone_into(e: Emitter, type_: Type, source: Value, destination: Value) -> None:
    if value := clone(e, type_, source, destination):
        e.store(value, destination)


def _clone_elements(e: Emitter, type_: Type, old: Value, new: Value, length: Value) -> None:
    if _is_more_than_copy(e, type_):
        with e.counting(0, length, "each") as index:
            _clone_into(e, type_, *(heap.element(e, type_, at, index) for at in (old, new)))
    else:
        heap.move_elements(e, type_, old, new, length)


def _call_clone(e: Emitter, type_: Type, source: Value, destination: Value) -> None:
    # One helper per line, since each object remembers the line that allocated it.
    helper = _helper(e, type_, "clone", ir.VOID, ("source", "copy"), _write_clone, e.line)
    e.b.call(helper, [source, destination])


def _write_clone(e: Emitter, type_: Type, source: Value, copy: Value) -> None:
    if handle_name(type_):
        inner, length = type_.args[0], heap.length_of(e, source)
        with e.when(e.b.icmp("ne", length, i32(0)), "fill"):
            new = heap.fill_with_zeros(e, inner, copy, length)
            _clone_elements(e, inner, heap.elements_of(e, source), new, length)
    else:
        if is_enum(type_):  # for the tag, and the zeros of the unused slots
            e.copy(type_, source, copy)
        for part in _parts(e, type_, source, copy):
            _clone_into(e, *part)
    e.b.ret()


def _helper(
    e: Emitter,
    type_: Type,
    name: str,
    result: ir.Type,
    params: tuple[str, str],
    write: _Write,
    variant: Hashable = None,
) -> Function:
    each = [ir.PTR, ir.I32] if isinstance(type_, types.Slice) else [ir.PTR]
    names = [param + suffix for param in params for suffix in ("", ".length")[: len(each)]]

    def write_body(inner: Emitter) -> None:
        given: list[Value] = [*inner.function.params]
        pair = [Wide(*given[:2]), Wide(*given[2:])] if len(given) > 2 else given
        write(inner, type_, *pair)

    convention = Convention(ir.function_type(result, each * 2), names, [PLAIN] * len(names))
    return e.unit.helper((name, type_, variant), f"{name}.{type_}", convention, e, write_body)
