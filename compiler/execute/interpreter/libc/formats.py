"""What `printf` and `scanf` share."""

from collections.abc import Iterator

from compiler.execute.interpreter.pairs import Word
from compiler.execute.interpreter.stops import UndefinedError
from compiler.ir.layout import Layout
from compiler.support.diagnostics import CannotRunError

BASES = {b"d": 10, b"u": 10, b"i": 0, b"o": 8, b"x": 16, b"X": 16, b"p": 16}
FLOATS = (b"a", b"A", b"e", b"E", b"f", b"F", b"g", b"G")
_ONLY_IN_THE_LIBRARY = (b"$", b"L", b"m", b"C", b"S", b"lc", b"ls")


def integer_bytes(length: bytes, letter: bytes, layout: Layout) -> int:
    sizes = {b"hh": 1, b"h": 2, b"": 4, b"l": layout.long_bytes, b"ll": 8, b"j": 8}
    return layout.pointer_bytes if letter == b"p" else sizes.get(length, layout.pointer_bytes)


def next_argument(args: Iterator[int]) -> int:
    for arg in args:
        return arg
    raise UndefinedError("the format needs more arguments than it was given")


def next_64_bits(args: Iterator[int]) -> int:
    """With 32-bit words they may come as two arguments, after one of padding."""
    low = next_argument(args)
    if not isinstance(low, Word):
        return low
    low = next(args, low) if low.is_odd else low
    return low | next(args, 0) << 32


def unknown(conversion: bytes) -> Exception:
    text = conversion.decode(errors="replace")
    if conversion.endswith(_ONLY_IN_THE_LIBRARY):
        return CannotRunError.beyond_interp(f"the conversion `{text}`")
    return UndefinedError(f"`{text}` is not a conversion")
