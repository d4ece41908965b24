"""The stack-map table that the collector reads: one format for every target.

It is 32-bit words. compiler/runtime/stack.rx declares the same records.

    table:  entries, whether the program is covered, the stack pointer's register; the entries
    entry:  a return address, where its map starts              (sorted, for a binary search)
    map:    base register, frame size, return address's offset, saved registers, roots; those
    saved:  register, offset
    root:   register, offset, number (0: the register itself), step
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from compiler.link.executable import Executable
from compiler.link.objects import ObjectCode, Root, Safepoint
from compiler.targets import TARGETS, TargetName

_HEADER_WORDS, _ENTRY_WORDS = 3, 2
_LARGEST_FRAME = (1 << 31) - 1


class Unwinding(NamedTuple):
    """How to get from a frame to its caller's. Offsets count from the register `base`."""

    base: int
    size: int
    return_address: int
    saved: dict[int, int]


def unwinding(safepoint: Safepoint, target: TargetName) -> Unwinding:
    record = TARGETS[target]
    if record.chains_frames:
        # The frame pointer points at its caller's saved value, just below the return address.
        pointer, word = record.register_number(record.abi.frame_pointer), record.word_bytes
        return Unwinding(pointer, 2 * word, word, {pointer: 0})
    return Unwinding(
        safepoint.base, safepoint.frame_size, safepoint.return_address, safepoint.saved
    )


def encode_table(safepoints: Sequence[tuple[int, Safepoint]], target: TargetName) -> bytes:
    """`safepoints` are the runtime's and then the program's, by absolute return address."""
    # The walk ends in the runtime's `rx.start`. A program may have a function of that name too.
    outermost = next((each for _, each in safepoints if each.function == "rx.start"), None)
    # Every collection happens below `main`, so if the program has any maps, `main` has one.
    covered = any(safepoint.function == "main" for _, safepoint in safepoints)
    # A frame that 32 bits cannot describe overflows the stack before it makes a call.
    safepoints = [each for each in safepoints if each[1].frame_size <= _LARGEST_FRAME]
    index = [len(safepoints), covered, TARGETS[target].stack_pointer_number]
    first_map = _HEADER_WORDS + _ENTRY_WORDS * len(safepoints)
    maps: list[int] = []
    starts: dict[tuple[int, ...], int] = {}  # equal maps are stored once
    for address, safepoint in safepoints:
        words = _map_words(safepoint, target, is_outermost=safepoint is outermost)
        if words not in starts:
            starts[words] = 4 * (first_map + len(maps))
            maps += words
        index += [address, starts[words]]
    return struct.pack(f"<{len(index) + len(maps)}i", *index, *maps)


def _map_words(safepoint: Safepoint, target: TargetName, is_outermost: bool) -> tuple[int, ...]:
    base, size, return_address, saved = unwinding(safepoint, target)
    words = [base, 0 if is_outermost else size, return_address, len(saved), len(safepoint.roots)]
    for register, offset in saved.items():
        words += [register, offset]
    for root in safepoint.roots:
        words += _root_words(root, TARGETS[target].pointer_bytes)
    return tuple(words)


def _root_words(root: Root, pointer_bytes: int) -> list[int]:
    if root.kind == "register":
        return [root.register, 0, 0, 0]
    return [root.register, root.offset, root.count, root.stride or pointer_bytes]


def place(register: int, offset: int, target: TargetName) -> str:
    """A word of the stack, as the target's assembly writes it."""
    record = TARGETS[target]
    base = record.general.registers[register]
    return record.assembly.memory_operand.format(base=base, offset=offset)


def root_place(root: Root, target: TargetName) -> str:
    if root.kind == "register":
        return TARGETS[target].general.registers[root.register]
    first = place(root.register, root.offset, target)
    return first if root.count == 1 else f"{first} x{root.count} step {root.stride}"


def describe_roots(roots: Sequence[Root], target: TargetName) -> str:
    return ", ".join(f"{root.name} in {root_place(root, target)}" for root in roots) or "no roots"


def format_stackmaps(program: Executable | ObjectCode) -> str:
    """The program's own maps, for people. Before linking, addresses count from its first code."""
    if isinstance(program, Executable):
        located = [(at, each) for at, each in program.safepoints if program.row_at(at - 1)]
    else:
        located = [(each.offset, each) for each in program.safepoints]
    target, lines = program.target, []
    names = TARGETS[target].general.registers
    for address, safepoint in located:
        where = f", line {safepoint.line}" if safepoint.line else ""
        lines.append(
            f"{address:#x}  {safepoint.function}{where}: {safepoint.frame_size}-byte frame"
        )
        lines += [
            f"    root  {root_place(r, target):<10} {r.name}".rstrip() for r in safepoint.roots
        ]
        base, _, return_address, saved = unwinding(safepoint, target)
        kept = [("return address", return_address)]
        kept += [(names[register], offset) for register, offset in saved.items()]
        lines += [f"    saved {place(base, offset, target):<10} {name}" for name, offset in kept]
    return "\n".join(lines or ["no stack maps: this program never collects"]) + "\n"
