"""Fields of structs and variants, and the tags of enums, as layouts.py places them."""

from compiler.frontend.rx import types
from compiler.frontend.rx.lowering.emitter import Emitter, i32
from compiler.frontend.rx.lowering.layouts import Wide
from compiler.frontend.rx.types import Type
from compiler.ir import types as ir
from compiler.ir.nodes import Block
from compiler.ir.values import NULL, Value, const, zero
from compiler.support.diagnostics import START, Diagnostic, SourceError

_MOST_CLEARED_SINGLY = 6
_CELL_HEADER = 16  # the bytes before a `RefCell`'s value


def field_name(type_: Type, variant: int, index: int) -> str:
    if isinstance(type_, types.Closure):
        return type_.head.captures[index].name
    if not isinstance(type_, types.Adt):
        return ""
    own = type_.head.variants[variant]
    name = own.fields[index].name
    return f"{own.name}.{name}" if type_.head.is_enum else "" if name.isdigit() else name


def field(e: Emitter, type_: Type, address: Value, variant: int, index: int) -> Value:
    if isinstance(address, Wide):  # a `RefCell` of a `dyn` or a slice: its count, or its value
        value = e.b.gep(ir.I8, address.pointer, (i32(_CELL_HEADER),), "value")
        return Wide(value, address.extra) if index else address.pointer
    shape = e.unit.layouts[type_]
    if not shape.is_aggregate:  # the field is the whole enum, or takes no space
        return address
    slot = shape.slots[variant][index] if shape.slots else index
    return e.member(type_, address, i32(slot), field_name(type_, variant, index))


def check_cell_header(e: Emitter, pointer: Type) -> None:
    """Once a cell's type is forgotten, its value must be where `field` looks for it."""
    held = e.unit.instances.pointee(pointer)
    is_cell = held is not pointer.args[0]
    if is_cell and e.unit.module.layout.align(e.unit.ir_type(held)) > _CELL_HEADER:
        message = f"a `RefCell` of `{held}` must keep its type, since its vectors are too wide"
        span = e.b.span or e.origin or START
        raise SourceError(Diagnostic(message, span, help="put the value in a `Box`"))


def begin_variant(e: Emitter, enum: Type, variant: int, address: Value) -> None:
    """Write the tag, and zeros in the other variants' slots: the collector reads those too."""
    stored, _, slots, _ = e.unit.layouts[enum]
    assert slots and isinstance(stored, ir.StructType)
    is_sparse = len(stored.fields) - len(slots[variant]) > _MOST_CLEARED_SINGLY
    if is_sparse:
        e.clear(enum, address)
    e.store(e.unit.layouts.tag(enum, variant), address)
    for index, slot in enumerate(() if is_sparse else stored.fields):
        size = e.unit.module.layout.size(slot)
        if index and size and index not in slots[variant]:
            unused = e.member(enum, address, i32(index), "unused")
            if ir.is_aggregate(slot):
                e.b.memset(unused, const(ir.I8, 0), size)
            else:
                e.store(zero(slot), unused)


def discriminant(e: Emitter, enum: Type, address: Value) -> Value:
    stored, is_aggregate, _, null_variant = e.unit.layouts[enum]
    if null_variant is None:
        return e.b.load(ir.I32 if is_aggregate else stored, address, "tag")
    is_null = e.b.icmp("eq", e.b.load(ir.PTR, address), NULL)
    return e.b.select(is_null, i32(null_variant), i32(1 - null_variant))


def switch(e: Emitter, enum: Type, address: Value, targets: list[Block]) -> None:
    """Go to the block of the variant that is at `address`."""
    null_variant = e.unit.layouts[enum].null_variant
    if null_variant is not None:
        is_null = e.b.icmp("eq", e.b.load(ir.PTR, address), NULL)
        e.b.branch(is_null, targets[null_variant], targets[1 - null_variant])
        return
    tag, counts = discriminant(e, enum, address), dict.fromkeys(reversed(targets), 0)
    for target in targets:
        counts[target] += 1
    usual = max(counts, key=counts.__getitem__)
    cases = {e.unit.layouts.tag(enum, v): to for v, to in enumerate(targets) if to is not usual}
    e.choose(tag, usual, cases)
