"""`rx.host`: a block of memory shared between a program and the engine that runs it.

An engine writes its settings there before the start and reads the rest after any ending, which
is how a crashed program's last output survives. The start-up code knows the same offsets.
"""

import struct
from typing import NamedTuple

from compiler.support.limits import DEFAULT_LIMITS, MIB

SETUP_BYTES = 2048  # `rx.setup`, the system calls that the native launcher has `_start` make
SIGNAL_STACK_BYTES = 1 << 16
FILE_PENDING_START, FILE_PENDING_END = 7, 5  # the words where a FILE says what is not yet written


class Host(NamedTuple):
    # Set before the start.
    gc_stress: int = 0
    heap_limit: int = DEFAULT_LIMITS.heap_bytes
    watched: int = 0
    # Kept by the runtime.
    faulted: int = 0
    fault_line: int = 0
    collections: int = 0
    peak_heap_bytes: int = 0
    output_address: int = 0
    output_pending: int = 0
    # The start-up code's.
    stack_top: int = 0
    stack_bytes: int = DEFAULT_LIMITS.stack_bytes
    reports: int = 0  # whether to write these words to descriptor 3 at the end
    signal: int = 0
    signal_code: int = 0
    signal_address: int = 0
    signal_syscall: int = 0
    signal_pc: int = 0
    signal_sp: int = 0
    start_seconds: int = 0
    start_nanoseconds: int = 0
    end_seconds: int = 0
    end_nanoseconds: int = 0
    # The C library's `stdout`, if it is linked: then the pending output is in there.
    c_stdout: int = 0

    @property
    def mappable_bytes(self) -> int:
        """The stack, and twice the heap: the collector reserves space that it rarely touches."""
        return self.stack_bytes + 2 * self.heap_limit + 64 * MIB

    def pack(self, word_bytes: int = 8) -> bytes:
        return _WORDS[word_bytes].pack(*self)

    @classmethod
    def unpack(cls, data: bytes, word_bytes: int = 8) -> "Host":
        return cls(*_WORDS[word_bytes].unpack_from(data))

    @classmethod
    def offset(cls, field: str) -> int:
        return 8 * cls._fields.index(field)


_WORDS = {size: struct.Struct(f"<{len(Host._fields)}{code}") for size, code in ((4, "I"), (8, "Q"))}
HOST_BYTES = _WORDS[8].size  # smaller words leave the end unused
