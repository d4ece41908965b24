"""The library's functions without a body, which library/intrinsics.rx declares. Each is written in
place of its call, from operands that are already computed."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.definitions import Signature
from compiler.frontend.rx.lowering import derived, enums, heap
from compiler.frontend.rx.lowering.arithmetic import is_signed
from compiler.frontend.rx.lowering.emitter import Emitter, i32
from compiler.frontend.rx.lowering.layouts import Wide, is_void
from compiler.frontend.rx.program import Instance
from compiler.frontend.rx.types import Type
from compiler.ir.facts import NOT_NULL
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, I1, I32, I64, PTR, VOID, int_type, struct_type
from compiler.ir.values import FALSE, TRUE, ConstInt, Global, Value, const

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Use(NamedTuple):
    instance: Instance
    signature: Signature
    destination: Value | None

    @property
    def result(self) -> Type:
        return self.signature.result

    @property
    def referent(self) -> Type:
        """What the first parameter points at."""
        return self.signature.params[0].args[0]

    @property
    def element(self) -> Type:
        """Of the vector, slice or `str` that the first parameter points at."""
        return types.U8 if self.referent is types.STR else self.referent.args[0]


def lower(e: Emitter, name: str, use: Use, operands: list[Value]) -> Value | None:
    family, _, own = name.partition("_")
    if family == "llvm":
        poison_flag = [FALSE] if own in ("abs", "ctlz", "cttz") else []
        return e.b.intrinsic(own, operands[0].type, [*operands, *poison_flag])
    if family == "libm":
        type_ = operands[0].type
        return e.call_runtime(own if type_ is DOUBLE else f"{own}f", type_, *operands)
    if family == "vec" and own != "new":
        return _of_vec(e, own, use, e.b.load(PTR, operands[0]), *operands[1:])
    if name in ("load8", "load32", "load_word"):
        return e.load(use.result, e.b.cast(Op.INTTOPTR, operands[0], PTR))
    if name in ("store8", "store32", "store64", "store_word"):
        e.store(operands[1], e.b.cast(Op.INTTOPTR, operands[0], PTR))
        return None
    if own == "overflows" or family == "saturating":
        return _checked(e, name, is_signed(use.signature.params[0]), operands)
    result: Value | None = _RULES[name](e, use, *operands)
    if use.result is types.NEVER:
        e.diverge()
    return None if is_void(use.result) else result


def symbol_address(e: Emitter, name: typed.Expr) -> Value:
    literal = next(node for node in typed.walk(name) if isinstance(node, typed.Constant))
    module, text = e.unit.module, str(literal.value)
    symbol = module.functions.get(text) or module.globals.get(text)
    symbol = symbol or module.add_global(Global(text, I64, None, internal=False))
    return e.b.cast(Op.PTRTOINT, symbol, int_type(8 * module.layout.pointer_bytes))


def _checked(e: Emitter, name: str, signed: bool, operands: list[Value]) -> Value:
    sign, type_ = "s" if signed else "u", operands[0].type
    if name.startswith("saturating"):
        return e.b.intrinsic(f"{sign}{name[-3:]}.sat", type_, operands)
    both = e.b.intrinsic(f"{sign}{name[:3]}.with.overflow", struct_type([type_, I1]), operands)
    return e.b.extract_value(both, [1], "overflows")


def _of_vec(e: Emitter, name: str, use: Use, vec: Value, *rest: Value) -> Value | None:
    match name:
        case "len":
            return heap.length_of(e, vec)
        case "is_empty":
            return e.b.icmp("eq", heap.length_of(e, vec), i32(0))
        case "capacity":
            return heap.capacity_of(e, vec)
        case "slice":
            return Wide(heap.elements_of(e, vec), heap.length_of(e, vec))
        case "remove":
            return heap.remove(e, use.element, vec, rest[0], use.destination)
    changes = {"push": heap.push, "reserve": heap.reserve, "set_len": heap.set_length}
    changes[name](e, use.element, vec, rest[0])
    return None


def _box_new(e: Emitter, use: Use, content: Value) -> Value:
    box = heap.new_box(e, use.result)
    e.put(use.result.args[0], content, box)
    return box


def _slice_len(_: Emitter, use: Use, slice_: Value) -> Value:
    if isinstance(slice_, Wide):
        return slice_.extra
    assert isinstance(use.referent, types.Array)
    return i32(use.referent.length)


def _slice_at(e: Emitter, use: Use, slice_: Wide, index: Value) -> Value:
    is_first = isinstance(index, ConstInt) and not index.value
    return slice_.pointer if is_first else heap.element(e, use.element, slice_.pointer, index)


def _reference_to_element(e: Emitter, use: Use, slice_: Wide, index: Value) -> Value:
    address = _slice_at(e, use, slice_, index)
    if isinstance(address, Instr) and address is not slice_.pointer and e.size(use.element):
        address.fact = NOT_NULL  # so `Some` of it is plainly not `None`
    return address


def _text(e: Emitter, string: Value) -> Value:
    return heap.text_of(e, e.b.load(PTR, string))


def _string_capacity(e: Emitter, _: Use, string: Value) -> Value:
    return heap.string_capacity(e, e.b.load(PTR, string))


def _int_to_string(e: Emitter, use: Use, address: Value) -> Value:
    number = e.resize(e.load(use.referent, address), I64, is_signed(use.referent))
    return heap.new_string(e, "from_int", number)


def _transmute(e: Emitter, use: Use, operand: Value) -> Value | None:
    source, target = use.signature.params[0], use.result
    if e.is_scalar(source) and e.is_scalar(target):
        wanted = e.unit.ir_type(target)
        return operand if operand.type is wanted else e.b.cast(Op.BITCAST, operand, wanted)
    if e.is_scalar(source):
        assert use.destination
        e.store(operand, use.destination)
        return None
    return e.read(target, operand, use.destination)


def _zeroed(e: Emitter, use: Use) -> Value | None:
    if use.destination and e.is_aggregate(use.result):
        e.clear(use.result, use.destination)
    return e.zero(use.result) if e.is_scalar(use.result) else None


def _address(e: Emitter, _: Use, pointer: Value) -> Value:
    return e.b.cast(Op.PTRTOINT, pointer.pointer if isinstance(pointer, Wide) else pointer, I64)


def _differ(e: Emitter, use: Use, left: Value, right: Value) -> Value:
    return e.b.binary(Op.XOR, derived.equal_at(e, use.referent, left, right), TRUE)


def _fault(name: str) -> Callable[..., Value]:
    return lambda e, _, *details: e.call_runtime(f"rx.fault.{name}", VOID, e.fault_line, *details)


def _about_type(e: Emitter, name: str, type_: Type) -> ConstInt:
    if name == "is_signed":
        return const(I1, is_signed(type_) or isinstance(type_, types.Float))
    return i32(getattr(e.unit.ir_type(type_), "bits", 0))


def known(e: Emitter, expr: typed.Expr) -> int | None:
    """The value of a condition in the library that asks about types or constant arguments."""
    match expr:
        case typed.Constant(value=int(value)):
            return value
        case typed.Variable() if isinstance(given := e.operands.get(expr.local), ConstInt):
            return given.signed if is_signed(expr.type) else given.value
        case typed.Call(args=[]) if expr.function.intrinsic in ("bit_width", "is_signed"):
            return _about_type(e, expr.function.name, expr.type_args[0]).value
        case typed.Unary(op="!") if expr.type is types.BOOL:
            operand = known(e, expr.operand)
            return None if operand is None else not operand
        case typed.Binary(op=op) if expr.type is types.BOOL:
            left = known(e, expr.left)
            if left is None or (op in ("&&", "||") and left == (op == "||")):
                return left
            right = known(e, expr.right)
            if right is None or op in ("&&", "||"):
                return right
            return _COMPARISONS[op](left, right) if op in _COMPARISONS else None
    return None


_RULES: dict[str, Callable[..., Any]] = {
    "box_new": _box_new,
    "vec_new": lambda e, use: heap.new_vec(e, use.result),
    "slice_len": _slice_len,
    "slice_at": _reference_to_element,
    "slice_sub": lambda e, use, slice_, start, length: Wide(
        _slice_at(e, use, slice_, start), length
    ),
    "slice_copy": lambda e, use, target, source: heap.move_elements(
        e, use.element, source.pointer, target.pointer, source.extra
    ),
    "slice_from_ref": lambda e, use, address: Wide(address, i32(1)),
    "string_from": lambda e, use, text: heap.new_string(e, "from_bytes", text),
    "string_as_str": lambda e, use, string: heap.as_str(e, e.b.load(PTR, string)),
    "string_len": lambda e, use, string: e.b.load(I32, _text(e, string), "length"),
    "string_capacity": _string_capacity,
    "string_push_str": lambda e, use, string, text: heap.append(e, e.b.load(PTR, string), text),
    "string_set_len": lambda e, use, string, length: e.store(length, _text(e, string)),
    "string_read_line": lambda e, use: heap.new_string(e, "read_line"),
    "string_take": lambda e, use, mark: heap.new_string(e, "take", mark),
    "int_to_string": _int_to_string,
    "transmute": _transmute,
    "read": lambda e, use, source: e.read(use.result, source, use.destination),
    "zeroed": _zeroed,
    "address": _address,
    "discriminant": lambda e, use, at: e.resize(enums.discriminant(e, use.referent, at), I64, True),
    "structural_eq": lambda e, use, left, right: derived.equal_at(e, use.referent, left, right),
    "structural_ne": _differ,
    "structural_clone": lambda e, use, at: derived.clone(e, use.result, at, use.destination),
    "panic": _fault("formatted"),
    "panic_str": _fault("panic"),
    "fault_index": _fault("index"),
    "bit_width": lambda e, use: _about_type(e, "bit_width", *use.instance.type_args),
    "is_signed": lambda e, use: _about_type(e, "is_signed", *use.instance.type_args),
    "syscall": lambda e, use, *words: e.call_runtime("rx.syscall", words[0].type, *words),
}
