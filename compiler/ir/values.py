"""Values, and the constants among them. Equal constants are one object, so `is` compares them."""

import math
from collections.abc import Iterable
from weakref import WeakValueDictionary

from compiler.ir import ieee
from compiler.ir.interning import intern
from compiler.ir.types import (
    I1,
    I8,
    PTR,
    ArrayType,
    FloatType,
    IntType,
    NumberType,
    StructType,
    Type,
    VectorType,
    array_type,
    escape,
    member_type,
    spell,
)


class Value:
    """`ref` is how an operand that names this value is printed: `%sum`, `@main`, `42`."""

    __slots__ = ("ref", "type")

    ref: str
    type: Type

    def __repr__(self) -> str:
        return f"{self.type.text} {self.ref}"


class Constant(Value):
    __slots__ = ("__weakref__",)


class ConstInt(Constant):
    """The same bits read as unsigned (`value`) and as two's complement (`signed`)."""

    __slots__ = ("signed", "value")

    type: IntType

    def __init__(self, type_: IntType, value: int) -> None:
        self.type = type_
        self.value = value
        self.signed = value - (value >> (type_.bits - 1) << type_.bits)
        self.ref = ("false", "true")[value] if type_ is I1 else str(self.signed)


class ConstFloat(Constant):
    """`value` is the bit pattern, so -0.0 is not 0.0, and a NaN is itself. `number` decodes it."""

    __slots__ = ("number", "value")

    type: FloatType

    def __init__(self, type_: FloatType, value: int) -> None:
        self.type = type_
        self.value = value
        self.number = ieee.decode(type_.bits, value)
        if math.isfinite(self.number):
            digits, e, exponent = repr(self.number).partition("e")
            self.ref = f"{digits if '.' in digits else f'{digits}.0'}{e}{exponent}"
        elif type_.bits == 64:
            self.ref = f"0x{value:016X}"
        else:  # LLVM spells a `float` as the double with the same sign and payload
            self.ref = f"0x{value >> 31 << 63 | ieee.INFINITY[64] | value % (1 << 23) << 29:016X}"


class ConstZero(Constant):
    """The null pointer, or an array or struct of zeros. A zero vector is a ConstAggregate."""

    __slots__ = ()

    def __init__(self, type_: Type) -> None:
        self.type = type_
        self.ref = "null" if type_ is PTR else "zeroinitializer"


class ConstBytes(Constant):
    __slots__ = ("data",)

    def __init__(self, data: bytes) -> None:
        self.type = array_type(I8, len(data))
        self.data = data
        self.ref = f'c"{escape(data)}"'


class ConstAggregate(Constant):
    """An array, struct or vector, element by element."""

    __slots__ = ("elements",)

    def __init__(self, type_: Type, elements: tuple[Constant, ...]) -> None:
        self.type = type_
        self.elements = elements
        if isinstance(type_, VectorType) and len(set(elements)) == 1:
            is_zero = elements[0] is zero(type_.element)
            self.ref = "zeroinitializer" if is_zero else f"splat ({elements[0]!r})"
            return
        texts = {element: repr(element) for element in set(elements)}
        listed = ", ".join(map(texts.__getitem__, elements))
        if isinstance(type_, StructType):
            self.ref = f"<{{ {listed} }}>" if type_.packed else f"{{ {listed} }}"
        else:
            self.ref = f"[{listed}]" if isinstance(type_, ArrayType) else f"<{listed}>"


class Symbol(Constant):
    """A function or a global variable; as a value, its address.

    A `weak` definition may be replaced by another object's. A weak declaration may stay undefined,
    and its address is then null.
    """

    __slots__ = ("internal", "name", "weak")

    def __init__(self, name: str, internal: bool) -> None:
        self.type = PTR
        self.name = name
        self.ref = f"@{spell(name)}"
        self.internal = internal
        self.weak = False


class Global(Symbol):
    """A variable. Without an initialiser it is only declared here."""

    __slots__ = ("align", "constant", "init", "value_type")

    def __init__(
        self,
        name: str,
        value_type: Type,
        init: Constant | None,
        *,
        constant: bool = False,
        internal: bool = True,
        align: int = 0,
    ) -> None:
        super().__init__(name, internal)
        self.value_type = value_type
        self.init = init
        self.constant = constant
        self.align = align  # 0: the type's own


class ConstAddress(Constant):
    """A symbol's address plus some bytes; without a symbol, an absolute address."""

    __slots__ = ("offset", "symbol")

    def __init__(self, symbol: Symbol | None, offset: int) -> None:
        self.type = PTR
        self.symbol = symbol
        self.offset = offset
        if symbol is None:
            self.ref = f"inttoptr (i64 {offset} to ptr)"
        else:
            self.ref = f"getelementptr (i8, ptr {symbol.ref}, i64 {offset})"


# Integers have a table of their own, which saves `const` a call on every use.
_integers: WeakValueDictionary[tuple[IntType, int], ConstInt] = WeakValueDictionary()


def const(type_: IntType, value: int) -> ConstInt:
    """`value` wraps to the type's width."""
    key = (type_, value & type_.mask)
    found = _integers.get(key)
    if found is None:
        found = _integers[key] = ConstInt(*key)
    return found


def const_float(type_: FloatType, number: float) -> ConstFloat:
    """`number` is rounded to the type."""
    return intern(ConstFloat, type_, ieee.encode(type_.bits, number))


def const_bits(type_: NumberType, bits: int) -> ConstInt | ConstFloat:
    """The integer or float that has this bit pattern."""
    if isinstance(type_, IntType):
        return const(type_, bits)
    return intern(ConstFloat, type_, bits & type_.mask)


def zero(type_: Type) -> Constant:
    if isinstance(type_, NumberType | VectorType):
        return splat(type_, 0)
    return intern(ConstZero, type_)


def splat(type_: Type, value: int) -> Constant:
    """The number with this bit pattern, or a vector with it in every lane."""
    if isinstance(type_, NumberType):
        return const_bits(type_, value)
    assert isinstance(type_, VectorType), type_
    return intern(ConstAggregate, type_, (const_bits(type_.element, value),) * type_.count)


def const_bytes(data: bytes) -> Constant:
    return intern(ConstBytes, data)


def const_aggregate(type_: Type, elements: Iterable[Constant]) -> Constant:
    listed = tuple(elements)
    if all(element is zero(element.type) for element in set(listed)):
        return zero(type_)
    return intern(ConstAggregate, type_, listed)


def const_address(symbol: Symbol | None, offset: int) -> Constant:
    offset = (offset + (1 << 63)) % (1 << 64) - (1 << 63)
    return intern(ConstAddress, symbol, offset) if offset else symbol or NULL


def const_member(aggregate: Constant, index: int) -> Constant:
    if isinstance(aggregate, ConstAggregate):
        return aggregate.elements[index]
    if isinstance(aggregate, ConstBytes):
        return const(I8, aggregate.data[index])
    return zero(member_type(aggregate.type, index))


TRUE, FALSE = const(I1, 1), const(I1, 0)
NULL = zero(PTR)
