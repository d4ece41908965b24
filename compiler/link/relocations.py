"""How each kind of relocation writes an address into an instruction or a datum."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from compiler.targets import TARGETS, TargetName


class Kind(NamedTuple):
    number: int  # in an ELF file
    size: int  # bytes that it touches
    relative: bool  # to its own address
    bits: int  # the value must fit so many, signed
    scatter: Callable[[int], int]  # puts the value's bits where the encoding wants them
    mask: int  # which bits those are
    paired: bool = (
        False  # its symbol marks the place of an earlier relocation, whose value it takes
    )


def _bits(value: int, high: int, low: int, to: int) -> int:
    return (value >> low & (1 << high - low + 1) - 1) << to


def u_immediate(value: int) -> int:
    """The lower twelve bits are added as a signed number, so round to the nearest."""
    return _bits(value + 0x800, 31, 12, 12)


def i_immediate(value: int) -> int:
    return (value & 0xFFF) << 20


def s_immediate(value: int) -> int:
    return _bits(value, 11, 5, 25) | _bits(value, 4, 0, 7)


def b_immediate(value: int) -> int:
    sign = _bits(value, 12, 12, 31)
    return sign | _bits(value, 10, 5, 25) | _bits(value, 4, 1, 8) | _bits(value, 11, 11, 7)


def j_immediate(value: int) -> int:
    sign = _bits(value, 20, 20, 31)
    return sign | _bits(value, 10, 1, 21) | _bits(value, 11, 11, 20) | _bits(value, 19, 12, 12)


def _datum(number: int, size: int, *, relative: bool = False) -> Kind:
    mask = (1 << 8 * size) - 1
    return Kind(number, size, relative, 32 if size == 4 else 65, lambda value: value & mask, mask)


def _call(number: int) -> Kind:
    """The pair `auipc` and `jalr`."""
    mask = 0xFFF00000_FFFFF000
    return Kind(number, 8, True, 32, lambda v: u_immediate(v) | i_immediate(v) << 32, mask)


X86_64 = {
    "R_X86_64_64": _datum(1, 8),
    "R_X86_64_PC32": _datum(2, 4, relative=True),
    "R_X86_64_PLT32": _datum(4, 4, relative=True),
    "R_X86_64_32": _datum(10, 4),
    "R_X86_64_32S": _datum(11, 4),
    "R_X86_64_PC64": _datum(24, 8, relative=True),
}
RISCV = {
    "R_RISCV_32": _datum(1, 4),
    "R_RISCV_64": _datum(2, 8),
    "R_RISCV_BRANCH": Kind(16, 4, True, 13, b_immediate, 0xFE000F80),
    "R_RISCV_JAL": Kind(17, 4, True, 21, j_immediate, 0xFFFFF000),
    "R_RISCV_CALL": _call(18),
    "R_RISCV_CALL_PLT": _call(19),
    "R_RISCV_PCREL_HI20": Kind(23, 4, True, 32, u_immediate, 0xFFFFF000),
    "R_RISCV_PCREL_LO12_I": Kind(24, 4, False, 32, i_immediate, 0xFFF00000, paired=True),
    "R_RISCV_PCREL_LO12_S": Kind(25, 4, False, 32, s_immediate, 0xFE000F80, paired=True),
    "R_RISCV_HI20": Kind(26, 4, False, 32, u_immediate, 0xFFFFF000),
    "R_RISCV_LO12_I": Kind(27, 4, False, 32, i_immediate, 0xFFF00000),
    "R_RISCV_LO12_S": Kind(28, 4, False, 32, s_immediate, 0xFE000F80),
    "R_RISCV_32_PCREL": _datum(57, 4, relative=True),
}


def kinds_of(target: TargetName) -> dict[str, Kind]:
    kinds: dict[str, Kind] = resolve_name(TARGETS[target].linking.relocations)
    return kinds


def apply(image: bytearray, at: int, kind: Kind, value: int) -> bool:
    """Write `value` at `image[at]`, if it fits."""
    if not -(1 << kind.bits - 1) <= value < 1 << kind.bits - 1:
        return False
    old = int.from_bytes(image[at : at + kind.size], "little")
    new = old & ~kind.mask | kind.scatter(value)
    image[at : at + kind.size] = new.to_bytes(kind.size, "little")
    return True
