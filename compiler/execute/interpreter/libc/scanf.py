"""The `scanf` family, and the simpler calls that `legalize` splits `scanf` into."""

import re
from collections.abc import Iterable

from compiler.execute.interpreter.console import EOF, WHITESPACE, Input
from compiler.execute.interpreter.libc.formats import (
    BASES,
    FLOATS,
    integer_bytes,
    next_argument,
    unknown,
)
from compiler.execute.interpreter.libc.process import Process
from compiler.execute.interpreter.libc.stdio import check_readable
from compiler.execute.interpreter.library import Builtin
from compiler.execute.interpreter.stops import UndefinedError

_PIECE = re.compile(rb"%(\*?)(\d{0,9})(hh|ll|[hljzt]|)(\[\^?\]?[^]]*\]|.?)|.", re.S)
_DIGITS = {8: b"01234567", 10: b"0123456789", 16: b"0123456789abcdefABCDEF"}
_MOST_DIGITS = 4000  # Python refuses to convert many more
_ALL_BYTES = bytes(range(256))
# Text that a floating-point number may start with.
_FLOAT_START = re.compile(
    rb"[-+]?(?:\d*\.?\d*|(?:\d+\.?\d*|\.\d+)e[-+]?\d*|0x[\da-f]*\.?[\da-f]*(?:p[-+]?\d*)?"
    rb"|i|in|inf|infi|infin|infini|infinit|infinity|n|na|nan)",
    re.IGNORECASE,
)


def _byte_set(conversion: bytes) -> bytes:
    listed = conversion[1:-1].removeprefix(b"^")
    spelled = re.sub(rb"(?s)(.)-(.)", lambda m: _ALL_BYTES[m[1][0] : m[2][0] + 1], listed)
    return _ALL_BYTES.translate(None, spelled) if conversion[1:2] == b"^" else spelled


class Scanner:
    def __init__(self, process: Process) -> None:
        self._process, self.memory = process, process.memory
        self.begin()

    def exports(self) -> dict[str, Builtin]:
        def names(name: str) -> str:
            return f"{name} __isoc99_{name} __isoc23_{name}"

        def from_file(file: int, format_: int, *args: int) -> int:
            check_readable(file)
            return self.scan(self._process.console, format_, args)

        def from_string(text: int, format_: int, *args: int) -> int:
            return self.scan(Input(self.memory.c_string(text)), format_, args)

        return {
            names("scanf"): lambda format_, *args: self.scan(self._process.console, format_, args),
            names("fscanf"): from_file,
            names("sscanf"): from_string,
            "rx.scanf.begin": lambda: self.begin(),
            "rx.scanf.end": self.end,
            "rx.scanf.literal": self.literal,
            "rx.scanf.int": self.integer,
            "rx.scanf.text": lambda target, set_, width: self.text(target, self._set(set_), width),
            "rx.scanf.count": self.count,
        }

    def scan(self, source: Input, format_: int, listed: Iterable[int]) -> int:
        self.begin(source)
        args = iter(listed)
        for match in _PIECE.finditer(self.memory.c_string(format_)):
            skip, wide, length, letter = match.groups()
            if letter in (b"s", b"%") or (letter is None and match[0] in WHITESPACE):
                self.literal(ord(" "))
            if letter in (None, b"%"):
                if match[0] not in WHITESPACE:
                    self.literal(match[0][0])
                continue
            target, width = 0 if skip else next_argument(args), int(wide or 0)
            size = integer_bytes(length, letter, self._process.layout)
            if letter in BASES:
                self.integer(target, size, BASES[letter], width)
            elif letter == b"n":
                self.count(target, size)
            elif letter in FLOATS:
                self.floating(target, "d" if length else "f", width)
            elif length:
                raise unknown(match[0])
            elif letter == b"c":
                self.text(target, None, width)
            elif letter == b"s":
                self.text(target, _ALL_BYTES.translate(None, WHITESPACE), width)
            elif len(letter) > 1:
                self.text(target, _byte_set(letter), width)
            else:
                raise unknown(match[0])
        return self.end()

    def begin(self, source: Input | None = None) -> None:
        self._input = source or self._process.console
        self._assigned = 0
        self._failed = self._ran_out = False
        self._start = self._input.consumed

    def end(self) -> int:
        return EOF if self._ran_out and not self._assigned else self._assigned

    def _fail(self) -> None:
        self._failed, self._ran_out = True, self._input.peek() == EOF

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
            self._input.take_while(WHITESPACE)
        elif not self._input.take_while(bytes([byte & 0xFF]), 1):
            self._fail()

    def integer(self, target: int, size: int, base: int, width: int) -> None:
        if base not in BASES.values() or size > 8:
            raise UndefinedError(f"an integer of {size} bytes cannot be read in base {base}")
        if self._failed:
            return
        source = self._input
        source.take_while(WHITESPACE)
        end = source.consumed + min(width or _MOST_DIGITS, _MOST_DIGITS)

        def take(wanted: bytes, most: int) -> bytes:
            return source.take_while(wanted, min(most, end - source.consumed))

        sign = take(b"+-", 1)
        zero = take(b"0", 1) if base in (0, 16) else b""
        base = 16 if zero and take(b"xX", 1) else base or (8 if zero else 10)
        digits = zero + take(_DIGITS[base], end)
        if not digits:
            self._fail()
            self._ran_out &= not sign
            return
        self._assign(target, (int(sign + digits, base) % (1 << 8 * size)).to_bytes(size, "little"))

    def floating(self, target: int, kind: str, width: int) -> None:
        if self._failed:
            return
        source, text = self._input, b""
        source.take_while(WHITESPACE)
        while len(text) < min(width or _MOST_DIGITS, _MOST_DIGITS) and source.peek() != EOF:
            if not _FLOAT_START.fullmatch(text + bytes([source.peek()])):
                break
            text += bytes([source.take()])
        library = self._process.borrowed
        end, copy = library.put(bytes(8)), library.put(text + b"\0", 8)
        bits = library.call(f"strto{kind}", f"{kind}:ll", copy, end)
        if text and int.from_bytes(library.read(end, 8), "little") == copy + len(text):
            self._assign(target, bits.to_bytes(8 if kind == "d" else 4, "little"))
        else:
            self._fail()
            self._ran_out &= not text

    def text(self, target: int, wanted: bytes | None, width: int) -> None:
        if self._failed:
            return
        if wanted is None:
            data = self._input.take_while(_ALL_BYTES, width or 1)
        else:
            data = self._input.take_while(wanted, width or -1)
        if data:
            self._assign(target, data if wanted is None else data + b"\0")
        else:
            self._fail()

    def count(self, target: int, size: int) -> None:
        if target and not self._failed:
            self.memory.store(target, size, (self._input.consumed - self._start) % (1 << 8 * size))
