"""The runtime's calls behind `println!`, `format!` and `panic!`, written again in Python."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, ROUND_UP, Context, Decimal
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any, NoReturn

from compiler.execute.interpreter.console import Console
from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.stops import FaultError, UndefinedError
from compiler.ir import ieee
from compiler.ir.arith import signed

_STDERR, _SCRATCH = 2, 3
_LEFT, _CENTER, _RIGHT, _PLUS, _ALTERNATE, _ZEROS, _DEBUG = 1, 2, 3, 4, 8, 16, 32
_SIGNED = _SINGLE = 512
_FORMS = "dxXobeE"
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0"}
_NUMBER = re.compile(rb"([+-]?)(?:(inf|infinity)|(nan)|(\d+\.?\d*|\.\d+)(?:e([+-]?\d+))?)", re.I)
_MALFORMED = (1 << 64) - 1
_EXACT = Context(prec=1 << 17)


@cache
def printable_runs() -> list[int]:
    """The runtime's table: where runs of printable characters begin and end."""
    table = (files("compiler") / "runtime" / "escaped.rx").read_text("utf-8").split('"')[1]
    return [0x20, 0x7F, *[int(code, 16) for code in table.replace("\\", "").split()]]


def _is_invisible(code: int) -> bool:
    return bisect_right(printable_runs(), code) % 2 == 0


def _padded(text: str, style: int, width: int, usual: int) -> str:
    fill, padding = chr(style >> 11) if style >> 11 else " ", max(width - len(text), 0)
    before = {_LEFT: 0, _CENTER: padding // 2, _RIGHT: padding}[style & 3 or usual]
    return fill * before + text + fill * (padding - before)


def _number(negative: bool, prefix: str, digits: str, style: int, width: int) -> str:
    start = ("-" if negative else "+" * bool(style & _PLUS)) + prefix
    if style & _ZEROS:
        return start + digits.rjust(width - len(start), "0")
    return _padded(start + digits, style, width, _RIGHT)


def _integer(value: int, bits: int, style: int, width: int) -> str:
    form = _FORMS[style >> 6 & 7]
    value = signed(value, bits) if style & _SIGNED and form == "d" else value
    prefix = f"0{form.lower()}" if style & _ALTERNATE and form != "d" else ""
    return _number(value < 0, prefix, format(abs(value), form), style, width)


def _quoted(text: str, quote: str) -> str:
    def escaped(letter: str) -> str:
        if letter == quote:
            return f"\\{quote}"
        hidden = f"\\u{{{ord(letter):x}}}" if _is_invisible(ord(letter)) else letter
        return _ESCAPES.get(letter, hidden)

    return quote + "".join(map(escaped, text)) + quote


def _shortest(value: float, bits: int) -> Decimal:
    """The fewest digits that read back as `value`, and of those the nearest."""
    candidates = (
        Context(prec=count, rounding=rounding).create_decimal(value)
        for count in range(1, 18)
        for rounding in (ROUND_HALF_UP, ROUND_UP)
    )
    wanted = ieee.encode(bits, value)
    return _EXACT.normalize(
        next(c for c in candidates if ieee.nearest(bits, Fraction(c)) == wanted)
    )


def _float(pattern: int, style: int, width: int, precision: int) -> str:
    value, form = abs(ieee.decode(64, pattern)), _FORMS[style >> 6 & 7]
    if math.isnan(value):
        return _number(False, "", "NaN", style & ~_PLUS, width)
    if math.isinf(value):
        digits = "inf"
    elif precision >= 0 and form == "d":
        digits = f"{value:.{precision}f}"
    else:
        if precision >= 0:
            exact = Context(prec=precision + 1, rounding=ROUND_HALF_EVEN).create_decimal(value)
        else:
            exact = _shortest(value, 32 if style & _SINGLE else 64)
        power = exact.adjusted()
        if form == "d" and not (style & _DEBUG and not -4 <= power < 16):
            digits = f"{exact:f}"
            digits += ".0" * (bool(style & _DEBUG) and "." not in digits)
        else:
            scaled = _EXACT.scaleb(exact, -power)
            digits = f"{scaled:.{precision}f}" if precision >= 0 else f"{scaled:f}"
            digits += f"{'E' if form == 'E' else 'e'}{power}"
    return _number(bool(pattern >> 63), "", digits, style, width)


def _parse_float(text: bytes, single: bool) -> int:
    found = _NUMBER.fullmatch(text)
    if not found:
        return _MALFORMED
    sign, infinite, nan, _, _ = found.groups()
    value = abs(float(text))
    if single and not infinite and not nan and 0 < value < math.inf:
        value = ieee.decode(32, ieee.nearest(32, abs(Fraction(Decimal(text.decode())))))
    return (sign == b"-") << 63 | ieee.encode(64, value)


class Writing:
    """docs/internals/runtime.md explains sinks and styles."""

    def __init__(self, memory: Memory, console: Console, reserve: Callable[[int], None]) -> None:
        self._memory, self._console, self._reserve = memory, console, reserve
        self._scratch = bytearray()
        self._ends_line = [False] * 4

    def exports(self) -> dict[str, Callable[..., Any]]:
        read = self._memory.read
        return {
            "rx.write": lambda sink, start, count: self._write(sink, read(start, count)),
            "rx.write.str": self._write_str,
            "rx.write.char": self._write_char,
            "rx.write.int": lambda sink, value, style, width: self._write(
                sink, _integer(value, 64, style, width).encode()
            ),
            "rx.write.wide": lambda sink, low, high, style, width: self._write(
                sink, _integer(high << 64 | low, 128, style, width).encode()
            ),
            "rx.write.float": lambda sink, bits, style, width, precision: self._write(
                sink, _float(bits, style, width, signed(precision, 32)).encode()
            ),
            "rx.parse.float": lambda start, count, single: _parse_float(read(start, count), single),
            "rx.scratch.mark": lambda: len(self._scratch),
            "rx.read.line": self._read_line,
            "rx.fault.panic": lambda line, start, count: _panic(line, read(start, count)),
            "rx.fault.formatted": lambda line, mark: _panic(line, self.take(mark)),
        }

    def take(self, mark: int) -> bytes:
        taken = bytes(self._scratch[mark:])
        del self._scratch[mark:]
        self._ends_line[_SCRATCH] = self._scratch.endswith(b"\n")
        return taken

    def _write(self, sink: int, data: bytes) -> None:
        stream, indent = sink & 3, b"    " * (sink >> 2)
        if not data:
            return
        if indent:
            data = (
                indent * self._ends_line[stream]
                + data[:-1].replace(b"\n", b"\n" + indent)
                + data[-1:]
            )
        self._ends_line[stream] = data.endswith(b"\n")
        if stream == _SCRATCH:
            self._reserve(len(self._scratch) + len(data))
            self._scratch += data
        else:
            self._console.write(data, to_stderr=stream == _STDERR)

    def _write_str(
        self, sink: int, start: int, count: int, style: int, width: int, precision: int
    ) -> None:
        text = self._memory.read(start, count).decode(errors="surrogateescape")
        text = (
            _quoted(text, '"') if style & _DEBUG else _padded(text[:precision], style, width, _LEFT)
        )
        self._write(sink, text.encode(errors="surrogateescape"))

    def _write_char(self, sink: int, code: int, style: int, width: int) -> None:
        if code > 0x10FFFF:
            raise UndefinedError(f"{code:#x} is written as a `char`, and is not one")
        letter = chr(code)
        text = _quoted(letter, "'") if style & _DEBUG else _padded(letter, style, width, _LEFT)
        self._write(sink, text.encode(errors="surrogatepass"))

    def _read_line(self) -> int:
        line = self._console.take_while(bytes(range(256)).replace(b"\n", b""))
        line += self._console.take_while(b"\n", 1)
        self._scratch += line
        return len(line)


def _panic(line: int, message: bytes) -> NoReturn:
    raise FaultError(f"panicked: {message.decode(errors='replace')}", line)
