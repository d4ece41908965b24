"""Where a function of LLVM's code generator has each value, before each of its instructions."""

import re
from collections.abc import Container, Mapping

from compiler.analysis.cfg import reverse_postorder
from compiler.ir.types import Type
from compiler.llvm.codegen.locations import Located, Place
from compiler.targets.target import Target
from compiler.tools.debug.variables.terms import NO_FRAME, Stored, Term, removed_by, shifted
from compiler.trace.rows import Listing, Row

CODE_GENERATOR = "LLVM's code generator"
_LOST = removed_by(CODE_GENERATOR)

_ADJUSTS = re.compile(r"(add|sub)\w*\s+(?:rsp, |sp, sp, |\$(?=\S+, %rsp))(-?\d+)")
_RESTORES_FRAME_POINTER = re.compile(r"popq?\s+%?rbp|l[dw]\s+s0, \d+\(sp\)")
# These write registers that their rows do not list.
_UNLISTED = ("lock", "cmpxchg", "xadd", "xchg", "rdtsc", "cpuid", "syscall", "mulx", "v")


class LlvmPlaces:
    """`slots` are the names of the `alloca`s that have one place in the frame."""

    def __init__(
        self, listing: Listing, located: list[Located], slots: Container[str], target: Target
    ) -> None:
        self._abi, self._word = target.abi, target.word_bytes
        self._bases = (self._abi.stack_pointer, self._abi.frame_pointer)
        self._kept = {*self._abi.callee_saved, *self._abi.float_callee_saved, *self._bases}
        self._slots: dict[str, Place | None] = {}
        self._before: dict[int, Mapping[str, Place]] = {}
        self._depths = self._frame_depths(listing)
        self._full = self._full_depth(listing)
        # Debug records should not change the code. If they have, they describe some other code.
        if [row.opcode for row in listing.rows()] == [each.mnemonic for each in located]:
            self._follow(listing, located, slots)

    def _follow(self, listing: Listing, located: list[Located], slots: Container[str]) -> None:
        """LLVM does not say when a register is overwritten."""
        changes = (each.changes for each in located)
        for block in listing.blocks:
            places: dict[str, Place] = {}
            for row in block.rows:
                for name, place in next(changes):
                    places.pop(name, None)
                    if name in slots:
                        self._slots.setdefault(name, place)
                    elif place:
                        places[name] = place
                self._before[row.id] = places
                places = {name: at for name, at in places.items() if self._outlasts(at, row)}

    def _outlasts(self, place: Place, row: Row) -> bool:
        if place.in_memory and place.register in self._bases:
            return True
        if row.opcode.startswith("call"):
            return place.register in self._kept
        return place.register not in row.defs and not row.opcode.startswith(_UNLISTED)

    def _frame_depths(self, listing: Listing) -> dict[int, int | None]:
        """How far the stack pointer has come down before each row, if that is a constant."""
        blocks = {block.id: block for block in listing.blocks}
        first = listing.blocks[0].id
        order = reverse_postorder(first, lambda id_: [edge.target for edge in blocks[id_].edges])
        at_start: dict[int, int | None] = {first: 0}
        depths, full = {}, None
        # Nothing jumps to where an exception lands, which has the frame of a call.
        for id_ in dict.fromkeys((*order, *blocks)):
            depth, has_pointer = at_start.get(id_, full), True
            for row in blocks[id_].rows:
                depths[row.id] = depth if has_pointer else 0
                full = depth if full is None and row.opcode.startswith("call") else full
                depth = self._depth_after(row, depth)
                has_pointer &= not _RESTORES_FRAME_POINTER.match(row.text)
            for edge in blocks[id_].edges:
                at_start.setdefault(edge.target, depth)
        return depths

    def _depth_after(self, row: Row, depth: int | None) -> int | None:
        if depth is None or not self._moves_stack(row):
            return depth
        if adjusts := _ADJUSTS.match(row.text):
            return depth + int(adjusts[2]) * (1 if adjusts[1] == "sub" else -1)
        if row.opcode.startswith(("push", "pop")):
            return depth + self._word * (1 if row.opcode.startswith("push") else -1)
        return None

    def _moves_stack(self, row: Row) -> bool:
        pushes = row.opcode.rstrip("q") in ("push", "pop")
        return pushes or self._abi.stack_pointer in row.defs

    def _full_depth(self, listing: Listing) -> int:
        """x86-64 pushes arguments below its frame, and RISC-V may make a frame in two steps."""
        body = (row for row in listing.rows() if not self._moves_stack(row))
        depths = [self._depths[row.id] for row in body if self._abi.frame_pointer not in row.defs]
        pushes = self._abi.return_address is None
        return (min if pushes else max)(filter(None, depths), default=0)

    def _has_frame(self, base: str, row: Row) -> bool:
        depth = self._depths[row.id]
        if base == self._abi.stack_pointer:
            return depth == self._full
        return depth is None or (depth >= max(self._full, 1) and base not in row.defs)

    def find(self, name: str, type_: Type | None, row: Row, is_calling: bool) -> Term:
        if name in self._slots:
            place = self._slots[name]
            if not place or place.in_memory or place.register not in self._bases:
                return _LOST
            base = Stored(None, ((place.register, None),), NO_FRAME)
            return shifted(base, place.offset) if self._has_frame(place.register, row) else NO_FRAME
        place = self._before.get(row.id, {}).get(name)
        if not place or (is_calling and not self._outlasts(place, row)):
            return _LOST
        if not place.in_memory:
            return _LOST if place.offset else Stored(type_, ((place.register, None),), _LOST)
        if place.register not in self._bases or not self._has_frame(place.register, row):
            return NO_FRAME
        return Stored(type_, ((place.register, place.offset),), _LOST)
