"""An allocation as it stood after some of the allocator's steps, and those steps in words."""

from compiler.trace.allocation import Allocation, LiveInterval, Step

_MOST_NAMES = 4


def names_of(interval: LiveInterval) -> str:
    more = len(interval.names) - _MOST_NAMES
    return ", ".join(interval.names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def label_of(interval: LiveInterval) -> str:
    return interval.variable or interval.names[0]


class Replay:
    """Intervals are known by their index in `allocation.intervals`."""

    def __init__(self, allocation: Allocation, count: int, kept_slots: set[str]) -> None:
        self.allocation = allocation
        self.intervals = intervals = allocation.intervals
        self.count = count
        self.is_mixed = len({interval.register_class for interval in intervals}) > 1
        self.register: dict[int, str] = {}
        self.split: set[int] = set()
        self.set_aside: set[int] = set()  # on graph colouring's stack
        self.reason: dict[int, str] = {}
        for step in allocation.steps[:count]:
            self._apply(step)
        # The intervals that need a register now: not split, and whole or made by a split.
        self.current = [
            index
            for index, interval in enumerate(intervals)
            if index not in self.split
            and (interval.parent == index or interval.parent in self.split)
        ]
        # The spill slots that the allocator has given out so far, but that the frame lacks.
        slots = dict.fromkeys(intervals[index].slot for index in sorted(self.split))
        self.removed_slots = [slot for slot in slots if slot and slot not in kept_slots]

    def _apply(self, step: Step) -> None:
        if step.action == "assign":
            self.register[step.interval], self.reason[step.interval] = step.register, step.reason
            self.set_aside.discard(step.interval)
        elif step.action == "split":
            self.register.pop(step.interval, None)
            self.split.add(step.interval)
            self.reason[step.interval] = step.reason
        elif step.action == "simplify":
            self.set_aside.add(step.interval)
        elif step.action == "restart":
            self.register.clear()
            self.set_aside.clear()

    @property
    def step(self) -> Step | None:
        """The latest, while there are more to come."""
        steps = self.allocation.steps
        return steps[self.count - 1] if 0 < self.count < len(steps) else None

    def colour(self, index: int) -> int:
        """One of the page's first five series, or 0 without a register."""
        register = self.register.get(index)
        return self.allocation.registers.index(register) % 5 + 1 if register else 0

    def slot_of(self, interval: LiveInterval) -> str:
        later = " (`spill-cleanup` removes it)" * (interval.slot in self.removed_slots)
        return f"`{interval.slot}`{later}"

    def caption(self) -> str:
        if not self.count:
            return "Nothing is decided yet. Each value needs a register wherever it is live."
        step = self.allocation.steps[self.count - 1]
        interval = self.intervals[step.interval]
        name = f"`{names_of(interval)}`"
        if interval.variable and f"%{interval.variable}" not in interval.names:
            name += f" (`{interval.variable}`)"  # as the graph labels it
        subject = name if interval.whole == step.interval else f"A piece of {name}"
        fate = (
            f"is spilled to {self.slot_of(interval)}"
            if interval.slot
            else "will be recomputed at each use"
        )
        return {
            "assign": f"{subject} gets `{step.register}`: {step.reason}.",
            "split": f"{subject} {fate if interval.whole == step.interval else 'is cut smaller'}: "
            f"{step.reason}.",
            "join": f"{subject}: {step.reason}.",
            "simplify": f"{subject} is set aside, to be coloured later: {step.reason}.",
            "restart": f"Start again: {step.reason}.",
        }[step.action]
