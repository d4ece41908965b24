"""IR types. Equal types are one object, so `is` compares them; `text` is LLVM's spelling."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from compiler.ir.interning import intern

_PLAIN_NAME = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")


def escape(data: bytes) -> str:
    return "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)


@lru_cache(1 << 12)
def spell(name: str) -> str:
    """A name as it follows `%` or `@`: in quotes unless it is plain."""
    return name if _PLAIN_NAME.fullmatch(name) else f'"{escape(name.encode())}"'


class Type:
    __slots__ = ("__weakref__", "text")

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


class IntType(Type):
    __slots__ = ("bits", "mask")

    def __init__(self, bits: int) -> None:
        super().__init__(f"i{bits}")
        self.bits = bits
        self.mask = (1 << bits) - 1


class FloatType(Type):
    """IEEE 754's binary32 or binary64."""

    __slots__ = ("bits", "mask")

    def __init__(self, text: str, bits: int) -> None:
        super().__init__(text)
        self.bits = bits
        self.mask = (1 << bits) - 1


NumberType = IntType | FloatType


class ArrayType(Type):
    __slots__ = ("count", "element")

    def __init__(self, element: Type, count: int) -> None:
        super().__init__(f"[{count} x {element.text}]")
        self.element = element
        self.count = count


class VectorType(Type):
    __slots__ = ("count", "element")

    def __init__(self, element: NumberType, count: int) -> None:
        super().__init__(f"<{count} x {element.text}>")
        self.element = element
        self.count = count


class StructType(Type):
    """A named struct is made directly, listed in `Module.structs`, and may get its fields later."""

    __slots__ = ("fields", "name", "packed")

    def __init__(self, name: str | None, fields: Iterable[Type] = (), packed: bool = False) -> None:
        self.name = name
        self.fields = tuple(fields)
        self.packed = packed
        super().__init__(self.body() if name is None else f"%{spell(name)}")

    def body(self) -> str:
        inner = f"{{ {', '.join(f.text for f in self.fields)} }}" if self.fields else "{}"
        return f"<{inner}>" if self.packed else inner


class FunctionType(Type):
    __slots__ = ("params", "result", "variadic")

    def __init__(self, result: Type, params: tuple[Type, ...], variadic: bool) -> None:
        listed = [p.text for p in params] + ["..."] * variadic
        super().__init__(f"{result.text} ({', '.join(listed)})")
        self.result = result
        self.params = params
        self.variadic = variadic


@cache
def int_type(bits: int) -> IntType:
    return IntType(bits)


def array_type(element: Type, count: int) -> ArrayType:
    return intern(ArrayType, element, count)


def vector_type(element: NumberType, count: int) -> VectorType:
    return intern(VectorType, element, count)


def struct_type(fields: Iterable[Type], packed: bool = False) -> StructType:
    return intern(StructType, None, tuple(fields), packed)


def function_type(result: Type, params: Iterable[Type], variadic: bool = False) -> FunctionType:
    return intern(FunctionType, result, tuple(params), variadic)


VOID, PTR = Type("void"), Type("ptr")
I1, I8, I16, I32, I64, I128 = (int_type(bits) for bits in (1, 8, 16, 32, 64, 128))
FLOAT, DOUBLE = FloatType("float", 32), FloatType("double", 64)


def is_aggregate(type_: Type) -> bool:
    return isinstance(type_, ArrayType | StructType)


def member_type(type_: Type, index: int) -> Type:
    if isinstance(type_, StructType):
        return type_.fields[index]
    assert isinstance(type_, ArrayType | VectorType), type_
    return type_.element


def member_count(type_: Type) -> int:
    if isinstance(type_, StructType):
        return len(type_.fields)
    assert isinstance(type_, ArrayType | VectorType), type_
    return type_.count


def holds_pointer(type_: Type) -> bool:
    if isinstance(type_, StructType):
        return any(holds_pointer(field) for field in dict.fromkeys(type_.fields))
    if isinstance(type_, ArrayType):
        return type_.count > 0 and holds_pointer(type_.element)
    return type_ is PTR
