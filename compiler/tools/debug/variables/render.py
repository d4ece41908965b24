"""Writes a value as its language would, to a bounded depth and length."""

import json
import math
import struct
from collections.abc import Callable
from typing import NamedTuple

from compiler.frontend import variables as types
from compiler.frontend.variables import Bytes, SourceType
from compiler.ir.arith import signed
from compiler.tools.debug.variables.reading import UNREADABLE, NoAddressError, UnavailableError

MOST_ELEMENTS, MOST_CHARACTERS = 24, 120  # of one array, and of one string
MOST_LEAVES, DEEPEST = 96, 6  # of one variable
_MOST_ADDRESSES = 2  # C's pointers are followed this far: it cannot say which ones are valid
_ESCAPES = {0: "\\0", 9: "\\t", 10: "\\n", 13: "\\r", 39: "\\'", 92: "\\\\"}


class Rendered(NamedTuple):
    text: str
    parts: dict[str, str]  # each number, text, tag and length in it, by its path; no addresses
    missing: list[str]  # why, for each part that is not there
    available: bool  # at least some of it is


def render(type_: SourceType, find: Callable[[], Bytes], code: Callable[[int], str]) -> Rendered:
    """`code` gives the name of the function at an address."""
    writer = _Writer(code)
    text = writer.part(type_, find, "", 0)
    if writer.missing and not writer.parts and not writer.addresses:
        return Rendered(writer.missing[0], {}, writer.missing, False)
    return Rendered(text, writer.parts, writer.missing, True)


class _Writer:
    def __init__(self, code: Callable[[int], str]) -> None:
        self.parts: dict[str, str] = {}
        self.missing: list[str] = []
        self.addresses = 0
        self._code, self._followed, self._left = code, 0, MOST_LEAVES

    def part(self, type_: SourceType, find: Callable[[], Bytes], path: str, depth: int) -> str:
        self._left -= 1
        if depth > DEEPEST and not isinstance(type_, types.Scalar):
            return "…"
        try:
            return self._value(type_, find(), path, depth + 1)
        except UnavailableError as error:
            self.missing.append(str(error))
            return f"<{error}>"

    def _leaf(self, path: str, text: str) -> str:
        self.parts[path] = text
        return text

    def _value(self, type_: SourceType, value: Bytes, path: str, depth: int) -> str:
        match type_:
            case types.Scalar():
                return self._leaf(path, _scalar(type_, value.number(0, type_.size), 8 * type_.size))
            case types.Pointer(wrapper=wrapper) if wrapper and (target := type_.target()):
                return wrapper.format(self.part(target, lambda: value.follow(0), f"{path}*", depth))
            case types.Pointer():
                return self._address(type_, value, path, depth)
            case types.Record():
                fields = [(field, index) for index, field in enumerate(type_.fields())]
                listed = self._listed(
                    len(fields), lambda i: self._field(*fields[i], value, path, depth)
                )
                return type_.opening + listed + type_.closing
            case types.Variants():
                tag, cases = _tag(value, type_), type_.cases()
                case = cases.get(tag) or cases.get(None)
                if case is None:
                    return self._leaf(path, f"<no variant has the tag {tag}>")
                self._leaf(f"{path}?", case.opening if isinstance(case, types.Record) else "")
                return self._value(case, value, path, depth)
            case types.Sequence():
                return self._sequence(type_, value, path, depth)
        return "{…}"

    def _listed(self, count: int, item: Callable[[int], str]) -> str:
        items = []
        for index in range(min(count, MOST_ELEMENTS)):
            if self._left <= 0:
                break
            items.append(item(index))
        more = count - len(items)
        return ", ".join(items + [f"… {more} more" if items else "…"] * (more > 0))

    def _field(self, field: types.Field, index: int, record: Bytes, path: str, depth: int) -> str:
        value = record.at(field.offset)
        if field.bits is not None and isinstance(field.type, types.Scalar):
            value = _Bits(value, field.bits, field.type)
        text = self.part(field.type, lambda: value, f"{path}.{field.name or index}", depth)
        return f"{field.name}: {text}" if field.name else text

    def _sequence(self, type_: types.Sequence, value: Bytes, path: str, depth: int) -> str:
        (first, count), element = type_.extent(value), type_.element()
        if type_.brackets == '""':
            return self._leaf(path, _text(first, count, type_.ends_at_zero))
        if first is not value:
            self._leaf(f"{path}#", str(count))

        def find(index: int) -> Bytes:
            if (bits := type_.lane_bits) and isinstance(element, types.Scalar):
                start = index * bits
                return _Bits(first.at(start // 8), range(start % 8, start % 8 + bits), element)
            at = type_.position(value, index) if type_.position else index
            return first.at(at * element.size)

        before = len(self.parts), self.addresses, len(self.missing)
        listed = self._listed(
            count, lambda i: self.part(element, lambda: find(i), f"{path}[{i}]", depth)
        )
        if (len(self.parts), self.addresses) == before[:2] and len(self.missing) > before[2]:
            listed = f"<{self.missing[-1]}>"  # once is enough
        return type_.brackets[0] + listed + type_.brackets[1]

    def _address(self, type_: types.Pointer, value: Bytes, path: str, depth: int) -> str:
        try:
            address = value.number(0, type_.size)
        except NoAddressError:
            text = "(no address)"
        else:
            if not address:
                return self._leaf(path, "null")
            if type_.to_code and (name := self._code(address)):
                return self._leaf(path, name)
            text = f"{address:#x}"
            self.addresses += 1
        target = type_.target()
        if target is None or self._followed == _MOST_ADDRESSES:
            return text
        if isinstance(target, types.Scalar) and target.kind == "byte":
            target = _C_STRING
        known = len(self.missing)
        self._followed += 1
        shown = self.part(target, lambda: value.follow(0), f"{path}→", depth)
        self._followed -= 1
        if shown == f"<{UNREADABLE}>":
            del self.missing[known:]
            return text
        return f"{text} → {shown}"


_C_STRING = types.Sequence(
    "char[]", 0, lambda: SourceType("char", 1), lambda b: (b, MOST_CHARACTERS + 1), '""', True
)


def _tag(value: Bytes, enum: types.Variants) -> int | None:
    try:
        return value.number(0, enum.tag_size)
    except NoAddressError:  # an `Option` of a pointer to a promoted slot, which is not null
        return None


class _Bits(NamedTuple):
    """A bit-field or a lane, as a whole value of its type."""

    whole: Bytes
    bits: range
    type: types.Scalar

    def number(self, offset: int, size: int) -> int:
        held = self.whole.number(0, (self.bits.stop + 7) // 8) >> self.bits.start
        held &= (1 << len(self.bits)) - 1
        is_signed = self.type.kind == "signed" or self.type.signed
        return (signed(held, len(self.bits)) if is_signed else held) % (1 << 8 * size)

    def at(self, offset: int) -> Bytes:
        return self.whole.at(offset)

    def follow(self, offset: int) -> Bytes:
        return self.whole.follow(offset)


def _text(first: Bytes, count: int, ends_at_zero: bool) -> str:
    data = bytearray()
    while len(data) < min(count, MOST_CHARACTERS):
        byte = first.number(len(data), 1)
        if ends_at_zero and not byte:
            count = len(data)
            break
        data.append(byte)
    text = json.dumps(data.decode(errors="replace"), ensure_ascii=False)
    return text + "…" * (count > len(data))


def _scalar(type_: types.Scalar, bits: int, width: int) -> str:
    if type_.kind == "float":
        return _float(bits, type_.size)
    if type_.kind == "bool":
        return "true" if bits & 1 else "false"
    if type_.kind == "char":
        return _character(bits, bits < 0x110000 and chr(bits).isprintable())
    number = signed(bits, width) if type_.kind == "signed" or type_.signed else bits
    if type_.kind == "byte":
        is_plain = 32 <= bits < 127 or bits in _ESCAPES
        return f"{number} {_character(bits, True)}" if is_plain else str(number)
    return type_.names.get(number) or str(number)


def _character(code: int, is_printable: bool) -> str:
    plain = chr(code) if is_printable else f"\\u{{{code:x}}}"
    return f"'{_ESCAPES.get(code, plain)}'"


def _float(bits: int, size: int) -> str:
    """With the fewest digits that read back as the same number."""
    if size not in (4, 8):
        return f"the bits {bits:#x}"
    form, data = "<f" if size == 4 else "<d", bits.to_bytes(size, "little")
    (number,) = struct.unpack(form, data)
    if math.isnan(number):
        return "NaN"
    for digits in range(1, 10) if size == 4 and abs(number) < 3.4e38 else ():
        if struct.pack(form, short := float(f"{number:.{digits}g}")) == data:
            return repr(short)
    return repr(number)
