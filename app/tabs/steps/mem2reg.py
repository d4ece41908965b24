"""`mem2reg` on one slot: its defining blocks, the frontier worklist, the phis, the renaming."""

from app.rendering.graphs.diagram import Line, Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Frame, listed
from compiler.trace.pass_steps import FrontierStep, RenameStep, SlotSteps

_SHORTCUTS = {
    "unused": "Nothing loads `{}`, so it and its stores are simply deleted.",
    "single-store": "`{}` has one store, which dominates every load. Each load becomes the stored"
    " value, and no phi is needed.",
    "single-block": "`{}` is used in one block only. One scan replaces each load by the value last"
    " stored, and no phi is needed.",
}


class Mem2regWalk:
    """`graph` is the function before the pass."""

    def __init__(self, graph: FlowGraph, slot: SlotSteps) -> None:
        self._graph, self._slot = graph, slot
        self._steps: list[FrontierStep | RenameStep] = [*slot.frontier_steps, *slot.rename_steps]
        self._phi_blocks = {phi: block for block, phi in slot.phis}
        self._phi_names = {s.block: s.value for s in slot.rename_steps if s.action == "phi"}

    def __len__(self) -> int:
        return len(self._steps) + 2 if self._steps else 1

    def frame(self, number: int) -> Frame:
        slot, marks = self._slot, self._marks(self._steps[:number])
        defining = self._graph.names(slot.defining_blocks)
        if not self._steps:
            caption = _SHORTCUTS.get(slot.method, "`{}` needs no phi.").format(slot.name)
            return Frame(caption, marks, next(iter(slot.defining_blocks), None))
        if number == 0:
            caption = (
                f"`{slot.name}` is stored in {listed(defining)}. Where paths from these defining"
                " blocks meet others, a phi must choose the value, so they start the worklist."
            )
            return Frame(caption, marks, slot.defining_blocks[0], {"Worklist": defining})
        if number > len(self._steps):
            phis = listed(self._graph.names(block for block, _ in slot.phis), "no block")
            caption = f"Done: the slot, its loads and its stores can go, leaving a phi in {phis}."
            return Frame(caption, marks)
        step = self._steps[number - 1]
        marks.mark(step.block, "current", "here")
        if isinstance(step, FrontierStep):
            return self._placing(step, marks)
        return self._renaming(step, marks)

    def _marks(self, done: list[FrontierStep | RenameStep]) -> Marks:
        graph, marks = self._graph, Marks()
        rows = graph.listing.rows()
        names = next((row.defs for row in rows if row.id == self._slot.slot), ())
        for row in rows:
            concerned = row.id == self._slot.slot or any(name in row.uses for name in names)
            marks.styles[row.id].append("concerned" if concerned else "dim")
        for block in self._slot.defining_blocks:
            marks.mark(block, "dominated", "defines")
        entries: dict[int, list[str]] = {}
        for step in done:
            if isinstance(step, FrontierStep):
                entries |= {block: [] for block in step.placed}
            elif step.action == "edge" and step.instr in self._phi_blocks:
                entry = f"[ {step.value}, %{graph.name(step.block)} ]"
                entries.setdefault(self._phi_blocks[step.instr], []).append(entry)
            elif step.action in ("load", "store") and step.instr:
                verb = "is" if step.action == "load" else "push"
                marks.notes[step.instr] = shorten(f"{verb} {step.value}", 24)
        for block, found in entries.items():
            text = f"{self._phi_names.get(block, '')} = phi {', '.join(found) or '…'}"
            marks.phis[block] = Line(text, "plus")
        return marks

    def _placing(self, step: FrontierStep, marks: Marks) -> Frame:
        names = self._graph.names
        for block in step.frontier:
            marks.mark(block, "frontier", "frontier")
        caption = f"Take `{self._graph.name(step.block)}`. "
        if not step.frontier:
            caption += "Its dominance frontier is empty, so it calls for no phi."
        else:
            caption += f"Its dominance frontier is {listed(names(step.frontier))}."
        if step.placed:
            caption += f" Place a phi in {listed(names(step.placed))}; a phi is a definition too."
        if step.dead:
            caption += (
                f" The slot is not live at {listed(names(step.dead))}: every path from there"
                " overwrites it before reading it, or never reads it. So no phi goes there."
            )
        if step.frontier and not step.placed and not step.dead:
            caption += " Those blocks have been handled already."
        return Frame(caption, marks, step.block, {"Worklist": names(step.worklist)})

    def _renaming(self, step: RenameStep, marks: Marks) -> Frame:
        block, value = f"`{self._graph.name(step.block)}`", f"`{step.value}`"
        target = self._phi_blocks.get(step.instr or 0)
        if step.action == "edge" and target:
            marks.styles[step.block, target].append("current")
        elif step.instr:
            marks.styles[step.instr].append("current")
        caption = {
            "phi": f"Walking down the dominator tree, enter {block}. Push its phi, {value}.",
            "store": f"A store in {block}: push {value}, the slot's value from here on.",
            "load": f"A load in {block}: replace it by the top of the stack, {value}.",
            "edge": f"{block} jumps to a block with a phi: on this edge the phi takes {value}.",
            "leave": f"All that {block} dominates is done: pop what it pushed.",
        }[step.action]
        # The pass starts every stack with a zero, for a path that reaches a load without a store.
        if len(step.stack) == 1 and step.action in ("load", "edge"):
            caption += f" Nothing is stored on this path, so any value will do: we use {value}."
        stack = ["(uninitialised)", *step.stack[1:]]
        return Frame(caption, marks, step.block, {"Stack, top last": stack})
