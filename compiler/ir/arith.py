"""What the integer operations compute, on unsigned Python ints of a given width.

A shift by the width or more is poison in LLVM. Here it has some value, which may differ between
engines, and never faults; these functions shift all the bits out.
"""

import operator
from collections.abc import Callable

from compiler.ir.ops import Op


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def _sdiv(a: int, b: int, bits: int) -> int:
    a, b = signed(a, bits), signed(b, bits)
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


# The results still need wrapping to the width. Division by zero raises ZeroDivisionError.
BINARY: dict[Op, Callable[[int, int, int], int]] = {
    Op.ADD: lambda a, b, _: a + b,
    Op.SUB: lambda a, b, _: a - b,
    Op.MUL: lambda a, b, _: a * b,
    Op.UDIV: lambda a, b, _: a // b,
    Op.UREM: lambda a, b, _: a % b,
    Op.SDIV: _sdiv,
    Op.SREM: lambda a, b, bits: a - b * _sdiv(a, b, bits),
    Op.AND: lambda a, b, _: a & b,
    Op.OR: lambda a, b, _: a | b,
    Op.XOR: lambda a, b, _: a ^ b,
    Op.SHL: lambda a, b, bits: a << min(b, bits),
    Op.LSHR: lambda a, b, bits: a >> min(b, bits),
    Op.ASHR: lambda a, b, bits: signed(a, bits) >> min(b, bits),
}


def binary(op: Op, a: int, b: int, bits: int) -> int:
    return BINARY[op](a, b, bits) & ((1 << bits) - 1)


def compare(predicate: str, a: int, b: int, bits: int) -> bool:
    if predicate[0] == "s":
        a, b = signed(a, bits), signed(b, bits)
    return bool(getattr(operator, predicate[-2:])(a, b))


def cast(op: Op, value: int, from_bits: int, to_bits: int) -> int:
    return (signed(value, from_bits) if op is Op.SEXT else value) & ((1 << to_bits) - 1)


def _exact(name: str, a: int, b: int, bits: int) -> tuple[int, int]:
    """The unbounded result of `sadd`, `umul`, …, and the nearest value that the type holds."""
    low = 0
    if name[0] == "s":
        a, b, low = signed(a, bits), signed(b, bits), -(1 << (bits - 1))
    result: int = getattr(operator, name[1:4])(a, b)
    return result, min(max(result, low), low + (1 << bits) - 1)


def with_overflow(name: str, a: int, b: int, bits: int) -> tuple[int, int]:
    result, clamped = _exact(name, a, b, bits)
    return result & ((1 << bits) - 1), int(result != clamped)


_INTRINSICS: dict[str, Callable[..., int]] = {
    "umin": lambda _, a, b: min(a, b),
    "umax": lambda _, a, b: max(a, b),
    "smin": lambda bits, a, b: min(signed(a, bits), signed(b, bits)),
    "smax": lambda bits, a, b: max(signed(a, bits), signed(b, bits)),
    "ucmp": lambda _, a, b: (a > b) - (a < b),
    "scmp": lambda bits, a, b: compare("sgt", a, b, bits) - compare("slt", a, b, bits),
    "abs": lambda bits, a, _: abs(signed(a, bits)),
    "ctpop": lambda _, a: a.bit_count(),
    "ctlz": lambda bits, a, _: bits - a.bit_length(),
    "cttz": lambda bits, a, _: (a & -a).bit_length() - 1 if a else bits,
    "bswap": lambda bits, a: int.from_bytes(a.to_bytes(bits // 8, "little"), "big"),
    "bitreverse": lambda bits, a: int(f"{a:0{bits}b}"[::-1], 2),
    "fshl": lambda bits, a, b, by: (a << bits | b) << by % bits >> bits,
    "fshr": lambda bits, a, b, by: (a << bits | b) >> by % bits,
}


def intrinsic(name: str, args: list[int], bits: int, result_bits: int) -> int:
    """A pure intrinsic with one integer result, on operands of `bits` bits."""
    if name.endswith(".sat"):
        result = _exact(name, args[0], args[1], bits)[1]
    else:
        result = _INTRINSICS[name](bits, *args)
    return result & ((1 << result_bits) - 1)
