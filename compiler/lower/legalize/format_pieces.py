"""One `printf` or `scanf` call as one runtime call for each piece of its format."""

import re
from collections.abc import Iterator, Sequence

from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import I32, I64, PTR, VOID, IntType, Type, function_type, int_type
from compiler.ir.values import NULL, Global, Value, const, const_bytes
from compiler.lower.legalize.emitter import resized

_LENGTH = rb"(?P<length>hh|h|ll|l|j|z|t|q)?"
_PRINTF_PIECE = re.compile(
    rb"(?P<text>(?:[^%]|%%)+)|%(?P<flags>[-+ #0']*)(?P<width>\*|\d*)(?:\.(?P<precision>\*|\d*))?"
    + _LENGTH
    + rb"(?P<letter>.?)",
    re.DOTALL,
)
_SCANF_PIECE = re.compile(
    rb"(?P<text>\s+|[^%])|%(?P<skip>\*)?(?P<width>\d*)"
    + _LENGTH
    + rb"(?P<letter>\[(?P<set>\^?+\]?+[^\]]*)\]|.?)",
    re.DOTALL,
)
_FLAGS = {"-": 1, "+": 2, " ": 4, "#": 8, "0": 16}
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"o": 8, b"x": 16, b"X": 16, b"p": 16}
_SPACES = b" \t\n\v\f\r"
_NO_PRECISION = -1


class UnsupportedFormatError(Exception):
    pass


class _Expansion:
    """What both kinds share: the arguments still to be used, and the calls that are made."""

    def __init__(self, call: Instr, arguments: Sequence[Value]) -> None:
        self.call = call
        self.module = call.function.module
        self.builder = Builder.before(call)
        self._arguments: Iterator[Value] = iter(arguments)
        self._first_id = call.function.next_id

    def made(self) -> list[Instr]:
        return [instr for instr in self.call.block.instrs if instr.id >= self._first_id]

    def emit(self, name: str, result: Type, *arguments: Value | int) -> Instr:
        values = [const(I32, a) if isinstance(a, int) else a for a in arguments]
        signature = function_type(result, (value.type for value in values))
        return self.builder.call(self.module.declare(name, signature), values)

    def data(self, content: bytes) -> Global:
        init = const_bytes(content)
        name = self.module.unused_name("format.piece")
        return self.module.add_global(Global(name, init.type, init, constant=True))

    def pointer(self, piece: re.Match[bytes]) -> Value:
        value = self._next(piece)
        if value.type is not PTR:
            raise UnsupportedFormatError(f"{_quoted(piece)} needs a pointer, not {value!r}")
        return value

    def integer(self, piece: re.Match[bytes], type_: IntType, signed: bool = True) -> Value:
        value = self._next(piece)
        if value.type is PTR:
            value = self.builder.cast(Op.PTRTOINT, value, I64)
        if not isinstance(value.type, IntType):
            raise UnsupportedFormatError(f"{_quoted(piece)} needs an integer, not {value!r}")
        return resized(self.builder, value, type_.bits, signed and value.type.bits > 1)

    def integer_type(self, piece: re.Match[bytes]) -> IntType:
        layout = self.module.layout
        if piece["letter"] == b"p" or piece["length"] in (b"z", b"t"):
            return int_type(8 * layout.pointer_bytes)
        sizes = {None: 4, b"hh": 1, b"h": 2, b"l": layout.long_bytes}
        return int_type(8 * sizes.get(piece["length"], 8))

    def _next(self, piece: re.Match[bytes]) -> Value:
        value = next(self._arguments, None)
        if value is None:
            raise UnsupportedFormatError(f"no argument is left for {_quoted(piece)}")
        return value


def _quoted(piece: re.Match[bytes]) -> str:
    return f"`{piece[0].decode(errors='replace')}`"


def _unsupported(piece: re.Match[bytes]) -> UnsupportedFormatError:
    return UnsupportedFormatError(f"{_quoted(piece)} is not an integer, a character or a string")


def _count(digits: bytes) -> int:
    if len(digits) > 9:
        raise UnsupportedFormatError("a width or precision is too large")
    return int(digits or b"0")


def _is_text(piece: re.Match[bytes]) -> bool:
    """Of narrow characters: `%ls` is for wide ones."""
    return piece["letter"][:1] in (b"c", b"s", b"[") and not piece["length"]


class Printf(_Expansion):
    @staticmethod
    def is_plain(format_: bytes) -> bool:
        """Whether it has only integers, characters and strings."""
        pieces = _PRINTF_PIECE.finditer(format_)
        return all(each["text"] or each["letter"] in _BASES or _is_text(each) for each in pieces)

    def expand(self, format_: bytes) -> Value:
        to_file = "fprintf" in self.call.args[0].ref
        if to_file:
            self.emit("rx.printf.stream", VOID, self.call.args[1])
        counts = [self._piece(piece) for piece in _PRINTF_PIECE.finditer(format_)]
        if to_file:
            self.emit("rx.printf.stream", VOID, NULL)
        total: Value = counts[0] if counts else const(I32, 0)
        for count in counts[1:] if self.call.users else ():
            total = self.builder.binary(Op.ADD, total, count, "printed")
        return total

    def _piece(self, piece: re.Match[bytes]) -> Instr:
        if piece["text"]:
            text = piece["text"].replace(b"%%", b"%")
            if len(text) == 1:
                return self.emit("rx.printf.char", I32, text[0], 0, 0)
            return self.emit("rx.printf.text", I32, self.data(text), 0, 0, len(text))
        letter = piece["letter"]
        flags = sum(bit for flag, bit in _FLAGS.items() if ord(flag) in piece["flags"])
        width = self._number(piece, "width")
        has_precision = piece["precision"] is not None
        precision = self._number(piece, "precision") if has_precision else _NO_PRECISION
        if letter in _BASES:
            signed = letter in b"di"
            narrow = self.integer(piece, self.integer_type(piece), signed)
            value = resized(self.builder, narrow, I64.bits, signed)
            code = ord("d") if signed else letter[0]
            return self.emit("rx.printf.int", I32, value, code, flags, width, precision)
        if letter == b"c" and not piece["length"]:
            return self.emit("rx.printf.char", I32, self.integer(piece, I32), flags, width)
        if letter == b"s" and not piece["length"]:
            return self.emit("rx.printf.text", I32, self.pointer(piece), flags, width, precision)
        raise _unsupported(piece)

    def _number(self, piece: re.Match[bytes], group: str) -> Value | int:
        return self.integer(piece, I32) if piece[group] == b"*" else _count(piece[group])


class Scanf(_Expansion):
    @staticmethod
    def is_plain(format_: bytes) -> bool:
        pieces, letters = _SCANF_PIECE.finditer(format_), (*_BASES, b"n", b"%")
        return all(each["text"] or each["letter"] in letters or _is_text(each) for each in pieces)

    def expand(self, format_: bytes) -> Value:
        self.emit("rx.scanf.begin", VOID)
        for piece in _SCANF_PIECE.finditer(format_):
            self._piece(piece)
        return self.emit("rx.scanf.end", I32)

    def _piece(self, piece: re.Match[bytes]) -> None:
        if text := piece["text"]:
            self._literal(b" " if text.isspace() else text)
            return
        letter, width = piece["letter"], _count(piece["width"])
        if letter == b"%":
            self._literal(b" %")
            return
        is_text = letter in (b"c", b"s") or piece["set"] is not None
        is_integer = letter in _BASES or letter == b"n"
        if not (is_integer or (is_text and not piece["length"])):  # `%ls` is for wide characters
            raise _unsupported(piece)
        target = NULL if piece["skip"] else self.pointer(piece)
        size = self.integer_type(piece).bits // 8
        if letter == b"n":
            self.emit("rx.scanf.count", VOID, target, size)
        elif letter == b"c":
            self.emit("rx.scanf.text", VOID, target, NULL, width or 1)
        elif letter == b"s":
            self._literal(b" ")
            self.emit("rx.scanf.text", VOID, target, self.data(_byte_set(b"^" + _SPACES)), width)
        elif is_text:
            self.emit("rx.scanf.text", VOID, target, self.data(_byte_set(piece["set"])), width)
        else:
            self.emit("rx.scanf.int", VOID, target, size, _BASES[letter], width)

    def _literal(self, text: bytes) -> None:
        for byte in text:
            self.emit("rx.scanf.literal", VOID, byte)


def _byte_set(spec: bytes) -> bytes:
    """What stands between the brackets of `%[…]`, as a bit for each byte."""
    listed = spec.removeprefix(b"^")
    bits = 0
    for index, byte in enumerate(listed):
        between = byte == ord("-") and 0 < index < len(listed) - 1
        if between and listed[index - 1] <= listed[index + 1]:
            bits |= (2 << listed[index + 1]) - (1 << listed[index - 1])
        else:
            bits |= 1 << byte
    if spec.startswith(b"^"):
        bits ^= (1 << 256) - 1
    return bits.to_bytes(32, "little")
