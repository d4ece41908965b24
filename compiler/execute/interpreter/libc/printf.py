"""The `printf` family, and the simpler calls that `legalize` splits `printf` into."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from compiler.execute.interpreter import varargs
from compiler.execute.interpreter.libc.borrowed import SCRATCH_BYTES
from compiler.execute.interpreter.libc.formats import (
    BASES,
    FLOATS,
    integer_bytes,
    next_64_bits,
    next_argument,
    unknown,
)
from compiler.execute.interpreter.libc.process import STDOUT, Process
from compiler.execute.interpreter.libc.stdio import write_to
from compiler.execute.interpreter.library import Builtin
from compiler.ir.arith import signed

_LEFT, _PLUS, _SPACE, _ALTERNATE, _ZERO = 1, 2, 4, 8, 16
_PIECE = re.compile(rb"%([-+ #0']*)(\*|\d{0,9})(?:\.(\*|\d{0,9}))?(hh|ll|[hljzt]|)(.?)|[^%]+", re.S)
_UNBOUNDED = 1 << 64


class Printer:
    def __init__(self, process: Process) -> None:
        self._process, self.memory, self.console = process, process.memory, process.console
        self._write: Callable[[bytes], object]
        self.direct_to(STDOUT)

    def exports(self) -> dict[str, Builtin]:
        to_file, to_string = self.to_file, self.to_string
        listed = partial(varargs.remaining, self.memory, self._process.layout)
        return {
            "printf": lambda format_, *args: to_file(STDOUT, format_, args),
            "fprintf": lambda file, format_, *args: to_file(file, format_, args),
            "sprintf": lambda to, format_, *args: to_string(to, _UNBOUNDED, format_, args),
            "snprintf": lambda to, size, format_, *args: to_string(to, size, format_, args),
            "vprintf": lambda format_, args: to_file(STDOUT, format_, listed(args)),
            "vfprintf": lambda file, format_, args: to_file(file, format_, listed(args)),
            "vsprintf": lambda to, format_, args: to_string(to, _UNBOUNDED, format_, listed(args)),
            "vsnprintf": lambda to, size, format_, args: to_string(to, size, format_, listed(args)),
            "rx.printf.text": self.text,
            "rx.printf.char": self.char,
            "rx.printf.int": self.integer,
            "rx.printf.stream": lambda file: self.direct_to(file or STDOUT),
        }

    def direct_to(self, file: int) -> None:
        self._write = partial(write_to, self._process, file)

    def to_file(self, file: int, format_: int, args: Iterable[int]) -> int:
        self.direct_to(file)
        return self._format(format_, iter(args))

    def to_string(self, target: int, size: int, format_: int, args: Iterable[int]) -> int:
        text = bytearray()
        self._write = text.extend
        count = self._format(format_, iter(args))
        if size:
            self.memory.write(target, bytes(text[: size - 1]) + b"\0")
        return count

    def _format(self, format_: int, args: Iterator[int]) -> int:
        count = 0
        for match in _PIECE.finditer(self.memory.c_string(format_)):
            if match[5] == b"n":
                size = integer_bytes(match[4], b"n", self._process.layout)
                self.memory.store(next_argument(args), size, count % (1 << 8 * size))
            else:
                count += self._piece(match, args)
        self.direct_to(STDOUT)
        return count

    def _piece(self, match: re.Match[bytes], args: Iterator[int]) -> int:
        marks, wide, precise, length, letter = match.groups()
        if letter in (None, b"%"):
            return self._padded(letter or match[0], 0, 0)
        flags = sum({1 << b"-+ #0'".index(mark) for mark in marks})
        width = next_argument(args) % 2**32 if wide == b"*" else int(wide or 0)
        precision = 0xFFFFFFFF if precise is None else int(precise.strip(b"*") or 0)
        precision = next_argument(args) % 2**32 if precise == b"*" else precision
        if letter == b"s" and not length:
            return self.text(next_argument(args), flags, width, precision)
        if letter == b"c" and not length:
            return self.char(next_argument(args), flags, width)
        if letter in FLOATS:
            return self._float(b"%" + marks + b"*.*" + letter, next_64_bits(args), width, precision)
        if letter not in BASES:
            raise unknown(match[0])
        bits = 8 * integer_bytes(length, letter, self._process.layout)
        value = (next_64_bits if bits == 64 else next_argument)(args) % (1 << bits)
        if letter in b"di":
            letter, value = b"d", signed(value, bits) % (1 << 64)
        return self.integer(value, letter[0], flags, width, precision)

    def _padded(self, data: bytes, flags: int, width: int) -> int:
        width = signed(width, 32)
        fill = self.console.padding(b" ", abs(width) - len(data))
        self._write(data + fill if flags & _LEFT or width < 0 else fill + data)
        return len(data) + len(fill)

    def _float(self, conversion: bytes, bits: int, width: int, precision: int) -> int:
        library, room = self._process.borrowed, SCRATCH_BYTES // 4
        format_ = library.put(conversion + b"\0")
        text = format_ + len(conversion) + 1
        # A variadic function gets its `double` in a general register.
        size = library.call("snprintf", "i:llliil", text, room, format_, width, precision, bits)
        return self._padded(library.read(text, min(max(signed(size, 64), 0), room - 1)), 0, 0)

    def text(self, address: int, flags: int, width: int, precision: int) -> int:
        return self._padded(self.memory.c_string(address, signed(precision, 32)), flags, width)

    def char(self, byte: int, flags: int, width: int) -> int:
        return self._padded(bytes([byte & 0xFF]), flags, width)

    def integer(self, value: int, code: int, flags: int, width: int, precision: int) -> int:
        letter, prefix, precision = chr(code & 0xFF), "", signed(precision, 32)
        if letter not in "duoxXp":
            raise unknown(f"%{letter}".encode())
        if letter == "p" and self._process.has_library:
            letter, flags = "x", flags | _ALTERNATE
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
