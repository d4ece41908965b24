"""Orders rewritten code so that few values are live at once, which avoids spills.

Lane-by-lane code is emitted in layers: extract all lanes, compute all, store all. Here each new
instruction is delayed until something needs it, which finishes one lane before starting the next.
"""

from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, I16, I32
from compiler.ir.values import Value


class Scheduler:
    """Moves only instructions with an id from `first_id` on, and no load past a store."""

    def __init__(self, first_id: int) -> None:
        self._first_id = first_id
        self._order: list[Instr] = []
        self._waiting: dict[Instr, None] = {}
        self._before_store: dict[Instr, None] = {}  # loads, and what depends on a lane's load

    def run(self, block: Block) -> None:
        self._order = []
        from_lane: set[Value] = set()
        for instr in block.instrs:
            if instr.id >= self._first_id and not instr.has_effect and instr.op is not Op.ALLOCA:
                self._waiting[instr] = None
                is_load = instr.op is Op.LOAD
                loads_lane = is_load and instr.type in (I8, I16, I32)
                if loads_lane or any(arg in from_lane for arg in instr.args):
                    from_lane.add(instr)
                if is_load or instr in from_lane:
                    self._before_store[instr] = None
                continue
            if instr.has_effect:
                # A store may overwrite what a delayed load reads. Any other effect is a full
                # barrier.
                self._flush(self._before_store if instr.op is Op.STORE else self._waiting)
                from_lane.clear()
            self._place(instr)
        block.instrs = self._order

    def _flush(self, instrs: dict[Instr, None]) -> None:
        """Place these instructions, each after its operands. Loads that nothing needs yet come
        last.
        """
        waiting = {instr: None for instr in instrs if instr in self._waiting}
        results = [instr for instr in waiting if waiting.keys().isdisjoint(instr.users)]
        for instr in sorted(results, key=lambda result: result.op is Op.LOAD):
            if instr in self._waiting:
                self._place(instr)
        self._before_store = {}

    def _place(self, root: Instr) -> None:
        self._waiting.pop(root, None)
        stack = [(root, iter(root.args))]
        while stack:
            instr, args = stack[-1]
            needed = next((a for a in args if isinstance(a, Instr) and a in self._waiting), None)
            if needed:
                del self._waiting[needed]
                stack.append((needed, iter(needed.args)))
            else:
                self._order.append(instr)
                stack.pop()
