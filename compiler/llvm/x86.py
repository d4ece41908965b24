"""What we need to know of x86-64 instructions: where each starts, and which registers it uses."""

from collections.abc import Iterator

from capstone import CS_ARCH_X86, CS_MODE_64, Cs


def disassemble(code: bytes) -> Iterator[tuple[int, int, str, str]]:
    """Offset, size, mnemonic and operands, in Intel syntax, up to the first invalid byte."""
    yield from Cs(CS_ARCH_X86, CS_MODE_64).disasm_lite(code, 0)
