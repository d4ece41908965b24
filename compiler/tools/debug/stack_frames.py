"""The live stack frame of machine code, in named slots.

Our back end records each frame's layout. For other code the saved registers are read off the
prologue. What has no name is shown a word at a time.
"""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from compiler.targets.target import Target
from compiler.tools.debug.run import Site
from compiler.tools.debug.spelling import bytes_text, shown_bytes
from compiler.tools.debug.states import Slot
from compiler.tools.debug.variables import Variable
from compiler.trace.allocation import FRAME, Frame, FrameSlot
from compiler.trace.manifest import Trace

_MOST_SLOTS, _MOST_UNNAMED_WORDS = 96, 16
_RED_ZONE = 128  # the bytes below the stack pointer that a leaf function may use

_PUSH = re.compile(r"pushq?\s+%?(\w+)")
_GROWTH = re.compile(r"addi\s+sp,\s*sp,\s*-(\d+)")
_SAVE = re.compile(r"f?s[dw]\s+(\w+),\s*(\d+)\(sp\)")


class _Piece(NamedTuple):
    start: int
    size: int
    name: str = ""
    text: str = ""  # if it is not that of its bytes


class StackFrames:
    def __init__(self, trace: Trace, sites: list[Site], target: Target) -> None:
        self._target = target
        # By function, and counted from the stack pointer at its first row.
        self._layouts: dict[str, list[_Piece]] = {}
        laid_out = next((s.key for s in trace.manifest.stages if FRAME in s.attachments), None)
        for function, rows in groupby(sites, lambda site: site.function):
            if frame := laid_out and trace.attachment(laid_out, FRAME, function, Frame):
                pieces = [_Piece(s.offset - frame.size, s.size, self._name(s)) for s in frame.slots]
            else:
                pieces = list(self._saved_by_prologue(list(rows)))
            if target.abi.return_address is None:
                pieces.append(_Piece(0, target.word_bytes, "return address"))
            self._layouts[function] = pieces

    def _name(self, slot: FrameSlot) -> str:
        holds = ", ".join(slot.holds)
        match slot.kind:
            case "saved":
                return f"saved {slot.name}"
            case "spill":
                return f"spill of {holds}" if holds else "spill"
            case "outgoing":
                return "outgoing arguments"
            case "incoming":
                return f"argument {holds}".rstrip()
        return holds or slot.name

    def _saved_by_prologue(self, sites: list[Site]) -> Iterator[_Piece]:
        abi, word, size = self._target.abi, self._target.word_bytes, 0
        unsaved = {*abi.callee_saved, *abi.float_callee_saved, abi.return_address}
        for site in sites:
            text = site.row.text.strip()
            if pushed := _PUSH.match(text):
                size += word
                name, start = pushed[1], -size
            elif saved := _SAVE.match(text):
                name, start = saved[1], int(saved[2]) - size
            elif growth := _GROWTH.match(text):
                size += int(growth[1])
                continue
            elif size and abi.stack_pointer in site.row.defs:
                return  # where the stack pointer is from here on is not known
            else:
                continue
            if name in unsaved and start < 0:
                unsaved.remove(name)
                is_float = name in abi.float_callee_saved
                yield _Piece(
                    start, self._target.floating.bytes if is_float else word, f"saved {name}"
                )

    def slots(
        self,
        function: str,
        sp: int,
        first_sp: int,
        variables: list[Variable],
        read: Callable[[int, int], bytes | None],
    ) -> list[Slot]:
        """`first_sp` is what the stack pointer was when the function began."""
        pieces = [each._replace(start=first_sp + each.start) for each in self._layouts[function]]
        by_start = {each.start: each for each in pieces if each.start >= sp}
        for variable in variables:
            is_whole = len(variable.memory) == 1 and not variable.registers
            for start, size in variable.memory:
                if sp - _RED_ZONE <= start < first_sp or start in by_start:
                    known = by_start.get(start)
                    name = known.name if known and known.name.startswith("spill") else variable.name
                    by_start[start] = _Piece(start, size, name, variable.text * is_whole)
        operand, base = self._target.assembly.memory_operand, self._target.abi.stack_pointer
        return [
            Slot(
                place=operand.format(base=base, offset=start - sp),
                address=hex(start),
                size=size,
                name=name,
                text=text or bytes_text(read(start, shown_bytes(size)), size),
            )
            for start, size, name, text in self._filled(by_start, sp, first_sp)[:_MOST_SLOTS][::-1]
        ]

    def _filled(self, named: dict[int, _Piece], sp: int, first_sp: int) -> list[_Piece]:
        """From the lowest address up, without overlaps, and with the gaps as words."""
        word, end = self._target.word_bytes, min([sp, *named])
        pieces = []
        for piece in [*sorted(named.values()), None]:
            gap = range(end, min(piece.start, first_sp) if piece else first_sp)
            if gap.stop - gap.start > _MOST_UNNAMED_WORDS * word:
                pieces.append(_Piece(gap.start, gap.stop - gap.start))
            else:
                pieces += [_Piece(at, min(word, gap.stop - at)) for at in gap[::word]]
            if piece and piece.start >= end:
                pieces.append(piece)
                end = piece.start + piece.size
        return pieces
