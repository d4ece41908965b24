"""How the simulator is set up for a target: its registers, traps, system calls and costs."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import NamedTuple

from compiler.execute.cost import Access, Cost
from compiler.execute.ending import Cause
from compiler.targets import TARGETS, TargetName


class AddressSpace(NamedTuple):
    """Where the kernel puts things. The start-up code chooses the stack's place."""

    arguments: int  # the page with argc and argv
    mappings: range  # those of `mmap`, as far as the program does not lie there
    largest_area: int  # of the stack, and of the heap with the globals


ADDRESS_SPACES = {  # by the bytes of a word
    4: AddressSpace(0x7FFF_0000, range(0x1000_0000, 0x5F00_0000), 512 << 20),
    8: AddressSpace(0x7000_0000_0000, range(0x6000_0000_0000, 0x7000_0000_0000), 1 << 63),
}


class Processor(NamedTuple):
    """Registers, instructions and exceptions are given by Unicorn's numbers."""

    architecture: int
    mode: int
    pc: int
    by_dwarf_number: tuple[int, ...]
    floats: tuple[int, ...]  # in the order of the target's float registers
    # A system call reaches us as an exception, or else through a hook on its instruction.
    syscall_exception: int | None
    syscall_instruction: int | None
    syscall_number: int
    syscall_arguments: tuple[int, ...]
    syscall_result: int
    syscalls: dict[int, str]
    thread_pointer: int
    returns: bytes  # the instruction that ends a function
    is_call: Callable[[bytes], bool]  # whether one row's code calls a function
    exceptions: dict[int, Cause]  # any other is a trap
    overshoot: int  # how far Unicorn has moved the pc past an instruction that raised one
    initial: dict[int, int]  # the registers that Linux does not start a process with at zero
    # The offset, size and cost of each instruction in some code.
    costs: Callable[[bytes], Iterator[tuple[int, int, Cost]]]
    # For code at an address: the address of each instruction that uses memory, and its accesses.
    accesses: Callable[[bytes, int], Iterator[tuple[int, list[Access]]]]


def processor_of(target: TargetName) -> Processor:
    processor: Processor = resolve_name(TARGETS[target].processor)
    return processor
