"""The allocator's spill slots that reach the frame: `spill-cleanup` leaves some without a use."""

from compiler.trace.allocation import FRAME, Frame
from compiler.trace.manifest import Trace


def kept_slots(trace: Trace, function: str) -> set[str]:
    frame = trace.attachment("frame", FRAME, function, Frame)
    return {slot.name for slot in frame.slots} if frame else set()
