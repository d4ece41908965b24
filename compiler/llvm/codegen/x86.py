"""What we need to know of x86-64 instructions: where each starts, and which registers it uses."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from capstone import CS_ARCH_X86, CS_MODE_64, Cs

from compiler.targets.target import Registers

LACKING_CONVENTIONS = r"(?:arm|aarch64|m68k)_\w+|spir_func|ptx_device|riscv_v\w+(?:\(\d+\))?"

# Each name of a part of a register, and the whole register.
WHOLE = {
    **{n: f"r{x}x" for x in "abcd" for n in (f"r{x}x", f"e{x}x", f"{x}x", f"{x}l", f"{x}h")},
    **{n: f"r{x}" for x in ("si", "di", "bp", "sp") for n in (f"r{x}", f"e{x}", x, f"{x}l")},
    **{f"r{number}{part}": f"r{number}" for number in range(8, 16) for part in ("", *"dwb")},
    **{f"{size}mm{number}": f"xmm{number}" for number in range(32) for size in "xyz"},
}

_WORD = re.compile(r"\w+")
_OVERWRITES = ("mov", "lea", "pop", "set", "pshuf", "pmov", "pextr", "cvt", "bsf", "bsr", "tzcnt")
_ONLY_READS = (
    *("cmp", "test", "bt", "push", "call", "jmp", "ucomiss", "ucomisd"),
    *("vucomiss", "vucomisd", "vptest", "vtestps", "vtestpd"),
)
_AVX_READS_ALL = ("vfm", "vfnm", "vpternlog", "vpdp", "vpermt2", "vpermi2", "vgather", "vpgather")
_CLEARS_ITSELF = ("xor", "sub", "sbb", "pxor", "xorps", "xorpd", "pcmpeqd")
_IMPLICIT: dict[str, tuple[Registers, Registers]] = {
    **dict.fromkeys(("div", "idiv"), (("rax", "rdx"), ("rax", "rdx"))),
    **dict.fromkeys(("mul", "imul"), (("rax", "rdx"), ("rax",))),
    **dict.fromkeys(("cdq", "cqo", "cwd"), (("rdx",), ("rax",))),
    **dict.fromkeys(("cdqe", "cwde", "cbw"), (("rax",), ("rax",))),
}


def disassemble(code: bytes) -> Iterator[tuple[int, int, str, str]]:
    """Offset, size, mnemonic and operands, in Intel syntax, up to the first invalid byte."""
    yield from Cs(CS_ARCH_X86, CS_MODE_64).disasm_lite(code, 0)


def decoder(code: bytes) -> Callable[[int, str], tuple[int, Registers, Registers]]:
    """An instruction's text does not tell its size, so the function's bytes are disassembled."""
    decoded = {
        offset: (size, *effects(mnemonic, operands))
        for offset, size, mnemonic, operands in disassemble(code)
    }
    return lambda offset, _text: decoded.get(offset, (0, (), ()))


def _named(text: str) -> Registers:
    return tuple(dict.fromkeys(WHOLE[word] for word in _WORD.findall(text) if word in WHOLE))


@lru_cache(4096)
def effects(mnemonic: str, operands: str) -> tuple[Registers, Registers]:
    """The whole registers that an instruction writes and reads; the flags are left out."""
    first, _, rest = operands.partition(", ")
    if mnemonic in _IMPLICIT and not rest:
        writes, reads = _IMPLICIT[mnemonic]
        return writes, (*reads, *_named(operands))
    if mnemonic.startswith("rep"):
        return ("rcx", "rdi", "rsi"), ("rcx", *_named(operands))
    if first not in WHOLE or mnemonic in _ONLY_READS:
        return (), _named(operands)
    if first == rest and mnemonic in _CLEARS_ITSELF:
        return _named(first), ()
    if mnemonic.startswith("v"):  # AVX has an operand for the result alone
        return _named(first), _named(operands if mnemonic.startswith(_AVX_READS_ALL) else rest)
    overwrites = mnemonic.startswith(_OVERWRITES) or (mnemonic == "imul" and ", " in rest)
    return _named(operands if mnemonic == "xchg" else first), _named(
        rest if overwrites else operands
    )
