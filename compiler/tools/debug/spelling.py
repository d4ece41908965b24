"""How values without a source type are written."""

import struct

from compiler.execute.interpreter.values import Datum
from compiler.ir import ieee
from compiler.ir.arith import signed
from compiler.ir.types import FloatType, IntType, Type, VectorType, is_aggregate, member_type
from compiler.link.executable import IMAGE_BASE

_MOST_MEMBERS = _MOST_BYTES = 16
_BOXED = 0xFFFFFFFF  # above a `float` in one of RISC-V's registers


def typed_text(type_: Type, value: Datum) -> str:
    if isinstance(type_, IntType):
        return ("false", "true")[value] if type_.bits == 1 else str(signed(value, type_.bits))
    if isinstance(type_, FloatType):
        return _float_text(type_.bits, value)
    if isinstance(type_, VectorType):
        return (
            f"<{_listed([typed_text(type_.element, lane) for lane in value[: _MOST_MEMBERS + 1]])}>"
        )
    if is_aggregate(type_):
        members = enumerate(value[: _MOST_MEMBERS + 1])
        return f"{{{_listed([typed_text(member_type(type_, i), each) for i, each in members])}}}"
    return f"{value:#x}" if value else "null"


def _listed(texts: list[str]) -> str:
    return ", ".join(texts[:_MOST_MEMBERS] + ["…"] * (len(texts) > _MOST_MEMBERS))


def _float_text(bits: int, pattern: int) -> str:
    number = ieee.decode(bits, pattern)
    shorter = (float(f"{number:.{digits}g}") for digits in range(1, 10) if bits == 32)
    return repr(next((each for each in shorter if ieee.encode(32, each) == pattern), number))


def float_register_text(value: int, size: int) -> str:
    """A register does not say what it holds. A `float` is boxed, or would be a tiny `double`."""
    if size > 8 and value >> 64:
        return " ".join(
            f"{lane:08x}" for lane in struct.unpack("<4I", value.to_bytes(16, "little"))
        )
    if value >> 32 in (0, _BOXED):
        return _float_text(32, value & _BOXED)
    return _float_text(64, value)


def bytes_text(data: bytes | None, size: int) -> str:
    """A word as a number, or in hexadecimal if it could be an address; anything longer as bytes."""
    if data is None:
        return "not mapped"
    if size not in (1, 2, 4, 8):
        return data[:_MOST_BYTES].hex(" ") + " …" * (size > _MOST_BYTES)
    number = int.from_bytes(data, "little", signed=True)
    return str(number) if abs(number) < IMAGE_BASE else f"{int.from_bytes(data, 'little'):#x}"


def shown_bytes(size: int) -> int:
    """How many of them `bytes_text` needs."""
    return min(size, _MOST_BYTES)
