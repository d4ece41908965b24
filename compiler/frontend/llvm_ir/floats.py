"""Reads floating-point constants."""

import re

from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.ir import ieee
from compiler.ir.types import FloatType
from compiler.ir.values import Constant, const_bits

_DECIMAL = re.compile(r"[-+]?\d+\.\d*(?:[eE][-+]?\d+)?")
_HEXADECIMAL = re.compile(r"0x[0-9a-fA-F]{1,16}")


def read_float(cursor: Cursor, type_: FloatType) -> Constant:
    """LLVM writes every constant as a double, in decimal or as its bits. It must fit exactly."""
    token = cursor.peek()
    if _DECIMAL.fullmatch(token):
        wide = ieee.encode(64, float(token))
    elif _HEXADECIMAL.fullmatch(token):
        wide = int(token, 16)
    else:
        help_ = f"write `{token}.0`" if re.fullmatch(r"-?\d{1,20}", token) else ""
        cursor.fail(f"expected a `{type_}` with a decimal point, found `{token[:40]}`", help=help_)
    bits, number = wide, ieee.decode(64, wide)
    if type_.bits == 32:
        if number != number:
            bits = wide >> 63 << 31 | ieee.INFINITY[32] | wide % (1 << 52) >> 29
            is_exact = wide % (1 << 29) == 0
        else:
            bits = ieee.encode(32, number)
            is_exact = ieee.decode(32, bits) == number
        if not is_exact:
            nearest = const_bits(type_, bits).ref
            cursor.fail(f"no `float` is exactly {token[:40]}", help=f"the nearest is `{nearest}`")
    cursor.take()
    return const_bits(type_, bits)
