"""One stack map as a picture: the frame from its top down, and the registers that hold roots."""

from typing import Literal

from msgspec import Struct

from compiler.link.objects import Safepoint
from compiler.link.stackmaps import place, root_place, unwinding
from compiler.targets import TARGETS, TargetName


class Slot(Struct, array_like=True):
    kind: Literal["root", "link", "other"]  # a link leads to the caller's frame
    place: str
    label: str
    note: str = ""


class MappedFrame(Struct, kw_only=True):
    row: int  # the call's, in the `asm` stage
    line: int
    return_address: int | None
    size: int
    registers: list[Slot]
    slots: list[Slot]

    @property
    def roots(self) -> list[str]:
        named = (slot.label for slot in self.registers + self.slots if slot.kind == "root")
        return list(dict.fromkeys(named))


def mapped_frame(safepoint: Safepoint, target: TargetName, text_address: int | None) -> MappedFrame:
    in_registers = [root for root in safepoint.roots if root.kind == "register"]
    return MappedFrame(
        row=safepoint.row,
        line=safepoint.line,
        return_address=None if text_address is None else text_address + safepoint.offset,
        size=safepoint.frame_size,
        registers=[Slot("root", root_place(root, target), root.name) for root in in_registers],
        slots=_slots(safepoint, target),
    )


def _slots(safepoint: Safepoint, target: TargetName) -> list[Slot]:
    base, top, return_address, saved = unwinding(safepoint, target)
    record = TARGETS[target]
    word = record.word_bytes
    # A chained frame's size counts from just above the word that the frame pointer points at.
    bottom = min(0, word - safepoint.frame_size) if record.chains_frames else 0
    extents = [
        (return_address, word, Slot("link", place(base, return_address, target), "return address"))
    ]
    for register, offset in saved.items():
        label = f"caller's {record.general.registers[register]}"
        extents.append((offset, word, Slot("link", place(base, offset, target), label)))
    for root in safepoint.roots:
        if root.kind == "stack":
            start = root.offset + (bottom if root.register == record.stack_pointer_number else 0)
            where = place(root.register, root.offset, target)
            several = f"{root.count:,} pointers, {root.stride} bytes apart" * (root.count > 1)
            size = (root.count - 1) * root.stride + word
            extents.append((start, size, Slot("root", where, root.name, several)))

    slots: list[Slot] = []

    def gap(low: int) -> None:
        if low < top:
            slots.append(Slot("other", "", f"{top - low:,} bytes, no roots"))

    for start, size, slot in sorted(extents, key=lambda extent: -extent[0] - extent[1]):
        gap(start + size)
        slots.append(slot)
        top = min(top, start)
    gap(bottom)
    return slots
