"""Reads constants. `undef` and `poison` are zero, and address arithmetic is folded."""

import re
from collections.abc import Callable, Sequence

from compiler.frontend.llvm_ir.floats import read_float
from compiler.frontend.llvm_ir.tokens import LLVMS_PIPELINE, Cursor, Name, read_name, unescape
from compiler.frontend.llvm_ir.types import TypeReader
from compiler.ir import arith
from compiler.ir.address import gep_terms
from compiler.ir.ops import FLOAT_CASTS, PREDICATES, Op
from compiler.ir.types import (
    I1,
    PTR,
    ArrayType,
    FloatType,
    IntType,
    StructType,
    Type,
    VectorType,
    member_count,
    member_type,
)
from compiler.ir.typing_rules import gep_error
from compiler.ir.values import (
    NULL,
    ConstAddress,
    Constant,
    ConstFloat,
    ConstInt,
    Symbol,
    Value,
    const,
    const_address,
    const_aggregate,
    const_bytes,
    splat,
    zero,
)

# Flags that make the result poison if they do not hold. Our IR has no poison, so they are dropped.
_FLAGS = {"nsw", "nuw", "nusw", "exact", "disjoint", "inbounds", "nneg", "samesign"}
_FAST_MATH = {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
_FOREIGN_CASTS = ("addrspacecast", "ptrtoaddr")
_HEX = re.compile(r"[us]0x[0-9a-fA-F]{1,64}")
_CLOSERS = {"[": "]", "<": ">", "{": "}"}


class Expression(Constant):
    """A constant that only the linker could compute. In a function it becomes instructions."""

    __slots__ = ("args", "op", "predicate")

    def __init__(self, op: Op, type_: Type, args: list[Constant], predicate: str = "") -> None:
        self.op = op
        self.type = type_
        self.args = args
        self.predicate = predicate
        self.ref = f"{op.name} (…)"


def skip_flags(cursor: Cursor) -> None:
    while (token := cursor.peek()) in _FLAGS or token in _FAST_MATH:
        if token in _FAST_MATH:
            message = "dropped the fast-math flags: phiscope's own passes keep every result exact"
            cursor.notice("fast-math", message, cursor.position, LLVMS_PIPELINE)
        cursor.position += 1
    if token == "inrange":
        cursor.take()
        if cursor.peek() == "(":
            cursor.skip_group()


def read_predicate(cursor: Cursor, predicates: Sequence[str] = PREDICATES) -> str:
    if cursor.peek() not in predicates:
        cursor.expected(f"a comparison ({', '.join(predicates)})")
    return cursor.take()


def read_element_and_pointer(cursor: Cursor, types: TypeReader) -> tuple[Type, Type]:
    """`T, ptr` in a load or getelementptr, which before LLVM 3.7 was written `T*`."""
    first = types.sized()
    if types.pointee and cursor.peek() != ",":
        return types.pointee, first
    cursor.expect(",")
    return first, types.sized()


def address_steps(
    types: TypeReader, element: Type, indices: Sequence[Value]
) -> list[tuple[Type, Sequence[Value]]]:
    """The `getelementptr`s that stand for a written one. A lane of a vector of pointers takes a
    step of its own: any integer may choose it, which is not so for a struct's field."""
    inner = element
    for index in indices[1:-1]:
        if isinstance(inner, ArrayType):
            inner = inner.element
        elif isinstance(inner, StructType) and isinstance(index, ConstInt):
            inner = inner.fields[index.value] if index.value < len(inner.fields) else PTR
        else:
            inner = PTR  # the verifier says what is wrong
    if len(indices) > 1 and inner in types.pointer_lanes:
        return [(element, indices[:-1]), (PTR, indices[-1:])]
    return [(element, indices)]


class ConstantReader:
    def __init__(self, cursor: Cursor, types: TypeReader, symbol: Callable[[], Constant]) -> None:
        self.cursor = cursor
        self.types = types
        self._symbol = symbol
        self._labels: dict[Name, dict[Name, int]] = {}
        self._words: dict[tuple[Type, str], Constant] = {}  # numbers and their like, as spelled

    def label_number(self, function: Name, label: Name) -> int:
        """What stands for a block's address. They count from 1, for `indirectbr` to switch on."""
        numbers = self._labels.setdefault(function, {})
        return numbers.setdefault(label, len(numbers) + 1)

    def typed(self) -> Constant:
        return self.read(self.types.sized())

    def read(self, type_: Type) -> Constant:
        cursor = self.cursor
        start = cursor.position
        spelling = (type_, cursor.tokens[start])
        if known := self._words.get(spelling):
            cursor.position += 1
            return known
        value = self._read(type_)
        if value.type is not type_:
            cursor.fail(f"expected a value of type `{type_}`, found `{value.type}`", start)
        if cursor.position == start + 1 and spelling[1][0] != "@":
            self._words[spelling] = value
        return value

    def _read(self, type_: Type) -> Constant:
        cursor = self.cursor
        token = cursor.peek()
        if token[:1].isdigit() or token.startswith("-"):
            return read_float(cursor, type_) if type(type_) is FloatType else self._integer(type_)
        if token.startswith("@"):
            return self._symbol()
        if token in ("<", "splat") and type_ in self.types.pointer_lanes:
            with cursor.nested():
                return self._pointers(type_)
        if token in _CLOSERS or (token in Op.BY_NAME and cursor.on_same_line()):
            with cursor.nested():
                return self._aggregate(type_) if token in _CLOSERS else self._expression()
        if cursor.accept("blockaddress"):
            return self._block_address()
        if token in ("dso_local_equivalent", "no_cfi", "ptrauth", *_FOREIGN_CASTS):
            cursor.unsupported(f"`{token}`")
        cursor.take()
        if token in ("undef", "poison", "zeroinitializer"):
            return zero(type_)
        if token in ("true", "false"):
            return const(I1, token == "true")
        if token == "null":
            return NULL
        if token.startswith('c"'):
            return const_bytes(unescape(token[1:]))
        if isinstance(type_, IntType) and _HEX.fullmatch(token):
            return const(type_, _hexadecimal(token))
        if token == "splat" and isinstance(type_, VectorType):
            cursor.expect("(")
            lane = self._lane(type_)
            cursor.expect(")")
            return splat(type_, lane.value)
        cursor.position -= 1
        cursor.expected(f"a value of type `{type_}`")

    def _block_address(self) -> Constant:
        cursor = self.cursor
        cursor.expect("(")
        if [cursor.peek(ahead)[:1] for ahead in range(4)] != ["@", ",", "%", ")"]:
            cursor.expected("a function and one of its blocks, as in `(@f, %label)`")
        function, _, label, _ = (read_name(cursor.take()[1:]) for _ in range(4))
        return const_address(None, self.label_number(function, label))

    def _integer(self, type_: Type) -> Constant:
        cursor = self.cursor
        if not isinstance(type_, IntType):
            help_ = "write `null`" if type_ is PTR else ""
            if isinstance(type_, VectorType):
                help_ = f"write `splat ({type_.element} {cursor.peek()})`"
            cursor.fail(f"expected a value of type `{type_}`, found a number", help=help_)
        return const(type_, cursor.integer())

    def _lane(self, vector: VectorType) -> ConstInt | ConstFloat:
        start = self.cursor.position
        lane = self.typed()
        if not isinstance(lane, ConstInt | ConstFloat):
            self.cursor.unsupported("an address in a vector constant", start)
        if lane.type is not vector.element:
            self.cursor.fail(f"expected a lane of `{vector.element}`, found `{lane.type}`", start)
        return lane

    def _pointers(self, type_: Type) -> Constant:
        cursor, count = self.cursor, self.types.pointer_lanes[type_]
        start = cursor.position
        if cursor.take() == "splat":
            cursor.expect("(")
            lanes = [self.typed()] * count
            cursor.expect(")")
        else:
            lanes = [self.typed() for _ in cursor.items(">")]
        if [lane.type for lane in lanes] != [PTR] * count:
            cursor.fail(f"this vector needs {count} pointers", start)
        if any(isinstance(lane, Expression) for lane in lanes):
            cursor.unsupported("arithmetic on an address inside a constant", start)
        return const_aggregate(type_, [*lanes, zero(member_type(type_, count))])

    def _aggregate(self, type_: Type) -> Constant:
        cursor = self.cursor
        start = cursor.position
        packed = isinstance(type_, StructType) and type_.packed and cursor.accept("<")
        if cursor.peek() != {ArrayType: "[", VectorType: "<", StructType: "{"}.get(type(type_)):
            cursor.expected(f"a value of type `{type_}`")
        elements: list[Constant] = []
        written = []  # the indices of those that were read, and not just copied
        for _ in cursor.items(_CLOSERS[cursor.take()]):
            at = cursor.position
            written.append(len(elements))
            elements.append(self._lane(type_) if isinstance(type_, VectorType) else self.typed())
            if isinstance(type_, ArrayType):  # a line of C can fill a million elements alike
                elements += elements[-1:] * cursor.skip_repeats(at)
        if packed:
            cursor.expect(">")
        if len(elements) != (count := member_count(type_)):
            cursor.fail(f"`{type_}` has {count} elements, but {len(elements)} are given", start)
        for index in written:
            element = elements[index]
            if element.type is not (wanted := member_type(type_, index)):
                cursor.fail(f"element {index} should be `{wanted}`, not `{element.type}`", start)
            if isinstance(element, Expression):
                cursor.unsupported(f"`{element.op}` on an address inside a constant", start)
        return const_aggregate(type_, elements)

    def _expression(self) -> Constant:
        cursor = self.cursor
        start, op = cursor.position, Op.BY_NAME[cursor.take()]
        skip_flags(cursor)
        predicate = read_predicate(cursor) if op is Op.ICMP else ""
        if not cursor.accept("("):
            cursor.fail(
                f"expected a value; an instruction such as `{op}` needs its own line", start
            )
        if op is Op.GEP:
            return self._address(start)
        if op.is_cast or op in FLOAT_CASTS:
            value = self.typed()
            cursor.expect("to")
            target = self.types.sized()
            cursor.expect(")")
            if value.type is not target and self.types.pointer_lanes.keys() & {value.type, target}:
                cursor.unsupported("a constant cast of a vector of addresses", start)
            return _cast(op, value, target, 8 * self.types.layout.pointer_bytes)
        args = [self.typed() for _ in cursor.items(")")]
        if not (op.is_binary or op is Op.ICMP) or len(args) != 2:
            cursor.unsupported(f"this constant `{op}`", start)
        left, right = args
        if isinstance(left, ConstInt) and isinstance(right, ConstInt) and not op.may_fault:
            bits = left.type.bits
            if op is Op.ICMP:
                return const(I1, arith.compare(predicate, left.value, right.value, bits))
            return const(left.type, arith.binary(op, left.value, right.value, bits))
        return Expression(op, I1 if op is Op.ICMP else left.type, args, predicate)

    def _address(self, start: int) -> Constant:
        cursor = self.cursor
        element, base_type = read_element_and_pointer(cursor, self.types)
        base = self.read(base_type)
        indices = []
        while cursor.accept(","):
            skip_flags(cursor)
            indices.append(self.typed())
        cursor.expect(")")
        if any(self.types.lane_count(operand.type) for operand in (base, *indices)):
            cursor.unsupported("a constant `getelementptr` on vectors", start)
        offset, terms = 0, []
        for type_, path in address_steps(self.types, element, indices):
            if problem := gep_error(type_, base, path):
                cursor.fail(problem, start)
            bytes_, variable = gep_terms(self.types.layout, type_, path)
            offset += bytes_
            terms += variable
        if terms or isinstance(base, Expression):
            cursor.unsupported("this constant `getelementptr`", start)
        if isinstance(base, ConstAddress):
            return const_address(base.symbol, base.offset + offset)
        return const_address(base if isinstance(base, Symbol) else None, offset)


def _hexadecimal(token: str) -> int:
    """The highest bit that is set in an `s0x` number is its sign."""
    value = int(token[1:], 16)
    return arith.signed(value, value.bit_length()) if token[0] == "s" and value else value


def _cast(op: Op, value: Constant, target: Type, pointer_bits: int) -> Constant:
    if op is Op.BITCAST and value.type is target:
        return value
    if isinstance(value, ConstInt):
        if op is Op.INTTOPTR:
            return const_address(None, value.value)
        if isinstance(target, IntType):
            return const(target, arith.cast(op, value.value, value.type.bits, target.bits))
    if op is Op.PTRTOINT and isinstance(target, IntType):  # the `sizeof` and `offsetof` idiom
        if value is NULL:
            return zero(target)
        if isinstance(value, ConstAddress) and value.symbol is None:
            return const(target, value.offset % (1 << pointer_bits))
    return Expression(op, target, [value])
