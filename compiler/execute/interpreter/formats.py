"""`printf` and `scanf`, and the simpler calls that `legalize` splits them into."""

import re
from collections.abc import Iterator

from compiler.execute.interpreter.console import EOF, WHITESPACE, Console
from compiler.execute.interpreter.libc import STDERR
from compiler.execute.interpreter.library import Builtin
from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.stops import UndefinedError
from compiler.ir.arith import signed
from compiler.ir.layout import Layout

_LEFT, _PLUS, _SPACE, _ALTERNATE, _ZERO = 1, 2, 4, 8, 16
_PRINT = re.compile(rb"%([-+ #0]*)(\*|\d{0,9})(?:\.(\*|\d{0,9}))?(hh|ll|[hljzt]|)(.?)|[^%]+", re.S)
_SCAN = re.compile(rb"%(\*?)(\d{0,9})(hh|ll|[hljzt]|)(\[\^?\]?[^]]*\]|.?)|.", re.S)
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"o": 8, b"x": 16, b"X": 16}
_DIGITS = {8: b"01234567", 10: b"0123456789", 16: b"0123456789abcdefABCDEF"}
_MOST_DIGITS = 4000  # Python refuses to convert many more
_ALL_BYTES = bytes(range(256))


def _integer_bytes(length: bytes, layout: Layout) -> int:
    sizes = {b"hh": 1, b"h": 2, b"": 4, b"l": layout.long_bytes, b"ll": 8, b"j": 8}
    return sizes.get(length, layout.pointer_bytes)


def _next(args: Iterator[int]) -> int:
    for arg in args:
        return arg
    raise UndefinedError("the format needs more arguments than it was given")


def _unknown(conversion: bytes) -> UndefinedError:
    return UndefinedError(
        f"the conversion `{conversion.decode(errors='replace')}` is not supported"
    )


class Printer:
    def __init__(self, memory: Memory, console: Console, layout: Layout) -> None:
        self.memory = memory
        self.console = console
        self.layout = layout
        self._file = 0

    def exports(self) -> dict[str, Builtin]:
        return {
            "printf": lambda *args: self.fprintf(0, *args),
            "fprintf": self.fprintf,
            "rx.printf.text": self.text,
            "rx.printf.char": self.char,
            "rx.printf.int": self.integer,
            "rx.printf.stream": self.direct_to,
        }

    def direct_to(self, file: int) -> None:
        self._file = file

    def fprintf(self, file: int, format_: int, *listed: int) -> int:
        self.direct_to(file)
        args = iter(listed)
        count = sum(self._piece(m, args) for m in _PRINT.finditer(self.memory.c_string(format_)))
        self.direct_to(0)
        return count

    def _piece(self, match: re.Match[bytes], args: Iterator[int]) -> int:
        marks, wide, precise, length, letter = match.groups()
        if letter in (None, b"%"):
            return self._padded(letter or match[0], 0, 0)
        flags = sum({1 << b"-+ #0".index(mark) for mark in marks})
        width = _next(args) if wide == b"*" else int(wide or 0)
        precision = (
            _next(args) if precise == b"*" else 0xFFFFFFFF if precise is None else int(precise or 0)
        )
        if letter == b"s":
            return self.text(_next(args), flags, width, precision)
        if letter == b"c":
            return self.char(_next(args), flags, width)
        if letter not in (*_BASES, b"p"):
            raise _unknown(match[0])
        bits = 8 * _integer_bytes(b"z" if letter == b"p" else length, self.layout)
        value = _next(args) % (1 << bits)
        if letter in b"di":
            letter, value = b"d", signed(value, bits) % (1 << 64)
        return self.integer(value, letter[0], flags, width, precision)

    def _padded(self, data: bytes, flags: int, width: int) -> int:
        width = signed(width, 32)
        fill = self.console.padding(b" ", abs(width) - len(data))
        padded = data + fill if flags & _LEFT or width < 0 else fill + data
        return self.console.write(padded, self._file == STDERR)

    def text(self, address: int, flags: int, width: int, precision: int) -> int:
        return self._padded(self.memory.c_string(address, signed(precision, 32)), flags, width)

    def char(self, byte: int, flags: int, width: int) -> int:
        return self._padded(bytes([byte & 0xFF]), flags, width)

    def integer(self, value: int, code: int, flags: int, width: int, precision: int) -> int:
        letter, prefix, precision = chr(code & 0xFF), "", signed(precision, 32)
        if letter not in "duoxXp":
            raise _unknown(f"%{letter}".encode())
        if letter == "p":
            return self._padded(b"%#x" % value if value else b"(nil)", flags, width)
        if letter == "d":
            value = signed(value, 64)
            prefix = "-" if value < 0 else "+" if flags & _PLUS else " " if flags & _SPACE else ""
        elif letter in "xX" and flags & _ALTERNATE and value:
            prefix = f"0{letter}"
        digits = format(abs(value), letter.replace("u", "d")) if value or precision else ""
        zeros = precision - len(digits)
        if precision < 0 and flags & _ZERO and not flags & _LEFT:
            zeros = signed(width, 32) - len(prefix) - len(digits)
        if letter == "o" and flags & _ALTERNATE and digits != "0":
            zeros = max(zeros, 1)
        data = prefix.encode() + self.console.padding(b"0", zeros) + digits.encode()
        return self._padded(data, flags, width)


def _byte_set(conversion: bytes) -> bytes:
    listed = conversion[1:-1].removeprefix(b"^")
    spelled = re.sub(rb"(?s)(.)-(.)", lambda m: _ALL_BYTES[m[1][0] : m[2][0] + 1], listed)
    return _ALL_BYTES.translate(None, spelled) if conversion[1:2] == b"^" else spelled


class Scanner:
    def __init__(self, memory: Memory, console: Console, layout: Layout) -> None:
        self.memory = memory
        self.console = console
        self.layout = layout
        self.begin()

    def exports(self) -> dict[str, Builtin]:
        return dict.fromkeys(("scanf", "__isoc99_scanf", "__isoc23_scanf"), self.scanf) | {
            "rx.scanf.begin": self.begin,
            "rx.scanf.end": self.end,
            "rx.scanf.literal": self.literal,
            "rx.scanf.int": self.integer,
            "rx.scanf.text": lambda target, set_, width: self.text(target, self._set(set_), width),
            "rx.scanf.count": self.count,
        }

    def scanf(self, format_: int, *listed: int) -> int:
        self.begin()
        args = iter(listed)
        for match in _SCAN.finditer(self.memory.c_string(format_)):
            skip, wide, length, letter = match.groups()
            if letter in (b"s", b"%") or (letter is None and match[0] in WHITESPACE):
                self.literal(ord(" "))
            if letter in (None, b"%"):
                if match[0] not in WHITESPACE:
                    self.literal(match[0][0])
                continue
            target, width = 0 if skip else _next(args), int(wide or 0)
            size = _integer_bytes(length, self.layout)
            if letter in _BASES:
                self.integer(target, size, _BASES[letter], width)
            elif letter == b"n":
                self.count(target, size)
            elif letter == b"c":
                self.text(target, None, width)
            elif letter == b"s":
                self.text(target, _ALL_BYTES.translate(None, WHITESPACE), width)
            elif len(letter) > 1:
                self.text(target, _byte_set(letter), width)
            else:
                raise _unknown(match[0])
        return self.end()

    def begin(self) -> None:
        self._assigned = 0
        self._failed = self._ran_out = False
        self._start = self.console.consumed

    def end(self) -> int:
        return EOF if self._ran_out and not self._assigned else self._assigned

    def _fail(self) -> None:
        self._failed, self._ran_out = True, self.console.peek() == EOF

    def _set(self, address: int) -> bytes | None:
        bits = self.memory.load(address, 32) if address else None
        return None if bits is None else bytes(byte for byte in _ALL_BYTES if bits >> byte & 1)

    def _assign(self, target: int, data: bytes) -> None:
        if target:
            self.memory.write(target, data)
            self._assigned += 1

    def literal(self, byte: int) -> None:
        if self._failed:
            return
        if byte == ord(" "):
            self.console.take_while(WHITESPACE)
        elif not self.console.take_while(bytes([byte & 0xFF]), 1):
            self._fail()

    def integer(self, target: int, size: int, base: int, width: int) -> None:
        if base not in _BASES.values() or size > 8:
            raise UndefinedError(f"an integer of {size} bytes cannot be read in base {base}")
        if self._failed:
            return
        console = self.console
        console.take_while(WHITESPACE)
        end = console.consumed + min(width or _MOST_DIGITS, _MOST_DIGITS)

        def take(wanted: bytes, most: int) -> bytes:
            return console.take_while(wanted, min(most, end - console.consumed))

        sign = take(b"+-", 1)
        zero = take(b"0", 1) if base in (0, 16) else b""
        base = 16 if zero and take(b"xX", 1) else base or (8 if zero else 10)
        digits = zero + take(_DIGITS[base], end)
        if not digits:
            self._fail()
            self._ran_out &= not sign
            return
        self._assign(target, (int(sign + digits, base) % (1 << 8 * size)).to_bytes(size, "little"))

    def text(self, target: int, wanted: bytes | None, width: int) -> None:
        if self._failed:
            return
        if wanted is None:
            data = self.console.take_while(_ALL_BYTES, width or 1)
        else:
            data = self.console.take_while(wanted, width or -1)
        if data:
            self._assign(target, data if wanted is None else data + b"\0")
        else:
            self._fail()

    def count(self, target: int, size: int) -> None:
        if target and not self._failed:
            self.memory.store(target, size, (self.console.consumed - self._start) % (1 << 8 * size))
