"""Reads types. Every pointer becomes `ptr`, however it is written."""

import re
from typing import NamedTuple

from compiler.frontend.llvm_ir.tokens import Cursor, Name, read_name
from compiler.ir.layout import Layout
from compiler.ir.types import (
    DOUBLE,
    FLOAT,
    I64,
    I128,
    PTR,
    VOID,
    FunctionType,
    NumberType,
    StructType,
    Type,
    VectorType,
    array_type,
    function_type,
    int_type,
    struct_type,
    vector_type,
)

MAX_INT_BITS = 4096  # so that the widest vector can be cast to an integer
_MAX_SIZE = 1 << 47  # the address space of both targets
_MAX_PARTS = 1 << 16  # named types can double a type at every line, and passes walk all of it
_INTEGER = re.compile(r"i[1-9]\d{0,7}")
_FLOATS = ("half", "bfloat", "float", "double", "fp128", "x86_fp80", "ppc_fp128")
_LONG_DOUBLES = ("fp128", "x86_fp80")
_EXOTIC = ("token", "metadata", "label", "x86_mmx", "x86_amx", "target")
_STARTS = frozenset({"ptr", "void", "[", "<", "{", *_FLOATS, *_EXOTIC})
_SUFFIXES = frozenset({"*", "(", "addrspace"})  # what may carry a type on


class _Extent(NamedTuple):
    """How large and how deep a type is, with all its named parts written out."""

    depth: int
    parts: int


_SCALAR = _Extent(0, 1)


def starts_type(token: str) -> bool:
    return token in _STARTS or token.startswith("%") or bool(_INTEGER.fullmatch(token))


class TypeReader:
    def __init__(self, cursor: Cursor, layout: Layout) -> None:
        self.cursor = cursor
        self.layout = layout
        self.structs: dict[str, StructType] = {}  # each after those that it contains
        self.pointee: Type | None = None  # of the type just read, if it was written `T*`
        self.pointer_lanes: dict[Type, int] = {}  # of each struct that stands for a vector
        self._pointer_vectors: dict[int, StructType] = {}
        self._known: dict[str, Type] = {"ptr": PTR, "void": VOID, "float": FLOAT, "double": DOUBLE}
        self._named_types: dict[Name, Type] = {}
        self._extents: dict[Type, _Extent] = {}
        self._open: set[Name] = set()
        tokens = cursor.tokens
        self._definitions: dict[Name, int] = {}
        for at in cursor.find("type".__eq__):
            if tokens[at - 1] == "=" and tokens[at - 2][:1] == "%":
                first = self._definitions.setdefault(read_name(tokens[at - 2][1:]), at + 1)
                if first != at + 1:
                    cursor.fail(f"the type {tokens[at - 2]} is defined twice", at - 2)

    def read(self) -> Type:
        cursor = self.cursor
        type_ = self._base()
        pointee = None
        while (token := cursor.peek()) in _SUFFIXES:
            if token == "addrspace":
                cursor.unsupported("an address space")
            cursor.position += 1
            type_, pointee = (PTR, type_) if token == "*" else (self._function(type_), None)
        self.pointee = pointee
        return type_

    def sized(self) -> Type:
        """A type that values and memory can have."""
        cursor = self.cursor
        start = cursor.position
        type_ = self._known.get(cursor.tokens[start], VOID)
        if type_ is not VOID and cursor.tokens[start + 1] not in _SUFFIXES:  # most are one word
            cursor.position, self.pointee = start + 1, None
            return type_
        type_ = self.read()
        if type_ is VOID or isinstance(type_, FunctionType):
            cursor.fail(f"a value cannot have the type `{type_}`", start)
        return type_

    def array(self, element: Type, count: int, at: int) -> Type:
        return self._checked(array_type(element, count), [element], at)

    def pointer_vector(self, count: int, at: int) -> StructType:
        """What stands for `<count x ptr>`. Its empty last field gives it the vector's layout."""
        if count not in self._pointer_vectors:
            word = int_type(8 * self.layout.pointer_bytes)
            self.cursor.check_vector_bits(count * word.bits, at)
            fields = [*[PTR] * count, array_type(vector_type(word, count), 0)]
            self._pointer_vectors[count] = self._new_struct(f"ptr.x{count}", fields, False)
            self.pointer_lanes[self._pointer_vectors[count]] = count
        return self._pointer_vectors[count]

    def lane_count(self, type_: Type) -> int:
        """0 unless it was written as a vector."""
        return type_.count if isinstance(type_, VectorType) else self.pointer_lanes.get(type_, 0)

    def _base(self) -> Type:
        cursor = self.cursor
        start, token = cursor.position, cursor.peek()
        if known := self._known.get(token):
            cursor.position += 1
            return known
        if not starts_type(token):
            cursor.expected("a type")
        if token in _FLOATS:
            cursor.unsupported(f"the floating-point type `{token}`")
        if token in _EXOTIC:
            cursor.unsupported(f"the type `{token}`")
        if token[0] == "i":
            if int(token[1:]) > MAX_INT_BITS:
                cursor.unsupported(f"`{token}`, an integer of over {MAX_INT_BITS} bits,")
            self._known[token] = int_type(int(token[1:]))
            return self._base()
        with cursor.nested():
            if token == "<" and cursor.peek(1) != "{":
                return self._vector()
            if token in ("{", "<"):
                fields, packed = self._fields()
                return self._checked(struct_type(fields, packed), fields, start)
            if cursor.take() != "[":
                return self._named(token, start)
            count, element = self._count(), self.sized()
            cursor.expect("]")
            return self.array(element, count, start)

    def _checked(self, aggregate: Type, members: list[Type], start: int) -> Type:
        if aggregate in self._extents:
            return aggregate
        inner = [self._extents.get(member, _SCALAR) for member in members]
        depth = 1 + max((extent.depth for extent in inner), default=0)
        parts = 1 + sum(extent.parts for extent in inner)
        self._extents[aggregate] = _Extent(depth, parts)
        if depth > self.cursor.limits.nesting:
            self.cursor.too_deep(start)
        if parts > max(_MAX_PARTS, len(self.cursor.tokens)):
            self.cursor.fail(f"written out, this type has over {_MAX_PARTS} parts", start)
        if self.layout.size(aggregate) >= _MAX_SIZE:
            self.cursor.fail("this type is too large for the address space", start)
        return aggregate

    def _count(self) -> int:
        count = self.cursor.integer()
        if not 0 <= count < _MAX_SIZE:
            self.cursor.fail(f"a type cannot have {count} elements", self.cursor.position - 1)
        self.cursor.expect("x")
        return count

    def _vector(self) -> Type:
        cursor = self.cursor
        start = cursor.position
        cursor.expect("<")
        if cursor.peek() == "vscale":
            cursor.unsupported("a scalable vector")
        count, lane = self._count(), self.sized()
        cursor.expect(">")
        if lane is PTR and count:
            return self.pointer_vector(count, start)
        if not isinstance(lane, NumberType) or count == 0:
            cursor.fail("a vector needs at least one lane, and lanes that are numbers", start)
        if lane.bits > 64:
            cursor.unsupported("a vector with lanes of over 64 bits", start)
        cursor.check_vector_bits(count * lane.bits, start)
        return vector_type(lane, count)

    def _fields(self) -> tuple[list[Type], bool]:
        packed = self.cursor.accept("<")
        self.cursor.expect("{")
        fields = [self._field() for _ in self.cursor.items("}")]
        if packed:
            self.cursor.expect(">")
        return fields, packed

    def _field(self) -> Type:
        """A `long double` in a named struct only takes up room: any use names its type again."""
        is_long_double = self.cursor.peek() in _LONG_DOUBLES and self.cursor.peek(1) in (",", "}")
        if is_long_double and self._open and self.layout.pointer_bytes == 8:
            self.cursor.take()
            return I128
        if is_long_double and self._open and self.cursor.accept("fp128"):
            return vector_type(I64, 2)  # with 32-bit pointers, no integer is aligned to 16 bytes
        return self.sized()

    def _function(self, result: Type) -> Type:
        if isinstance(result, FunctionType):
            self.cursor.fail("a function cannot return a function", self.cursor.position - 1)
        params, variadic = [], False
        with self.cursor.nested():
            for _ in self.cursor.items(")"):
                if self.cursor.accept("..."):
                    variadic = True
                else:
                    params.append(self.sized())
        return function_type(result, params, variadic)

    def _named(self, token: str, use: int) -> Type:
        """Reads the definition on first use, wherever it stands."""
        cursor, name = self.cursor, read_name(token[1:])
        if name in self._named_types:
            return self._named_types[name]
        missing = name not in self._definitions
        if cursor.peek() in _SUFFIXES and (missing or self._open):
            return struct_type(())  # only pointed to, perhaps from inside itself
        if missing:
            help_ = f"paste its line too: `{token} = type {{ … }}`"
            cursor.fail(f"the type {token} is not defined", use, help_)
        if name in self._open:
            cursor.fail(f"the type {token} contains itself", use)
        resume, cursor.position = cursor.position, self._definitions[name]
        self._open.add(name)
        try:
            if cursor.peek() in ("{", "opaque") or (cursor.peek(), cursor.peek(1)) == ("<", "{"):
                fields, packed = ([], False) if cursor.accept("opaque") else self._fields()
                type_ = self._checked(self._new_struct(name, fields, packed), fields, use)
            else:
                type_ = self.sized()
        finally:
            self._open.remove(name)
        self._named_types[name] = self._known[token] = type_
        cursor.position = resume
        return type_

    def _new_struct(self, written: Name, fields: list[Type], packed: bool) -> StructType:
        name = f"type.{written}" if isinstance(written, int) or not written else written
        while name in self.structs:
            name += "_"
        self.structs[name] = StructType(name, fields, packed)
        return self.structs[name]
