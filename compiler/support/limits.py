"""Bounds on what a program may ask of the compiler and of the machine that runs it."""

from typing import Literal

from msgspec import Struct

MIB = 1 << 20

SizeLimit = Literal["source_bytes", "dump_bytes"]


class Limits(Struct, frozen=True, kw_only=True):
    source_bytes: int = MIB
    dump_bytes: int = 32 * MIB  # in its place, for a log of another compiler's passes
    stdin_bytes: int = MIB
    output_bytes: int = MIB
    nesting: int = 256
    vector_bits: int = 4096
    passes: int = 200
    clang_seconds: float = 12  # of processor time, for each of its runs
    clang_bytes: int = 1024 * MIB
    stack_bytes: int = 64 * MIB
    heap_bytes: int = 256 * MIB  # heap and globals together
    run_seconds: float | None = None  # the server sets one; the command line waits
    proof_seconds: float = 10  # of the processor's time, for one function at one stage


DEFAULT_LIMITS = Limits()
