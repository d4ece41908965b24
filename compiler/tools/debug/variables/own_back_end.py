"""The variables in the code of our own back end: those of the last IR, found in their registers."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from compiler import pipeline
from compiler.analysis.bitsets import members
from compiler.analysis.cfg import reverse_postorder
from compiler.backend.machine.mir import MBlock, MFunction, MInstr, Slot
from compiler.driver.stages import StopRequestedError
from compiler.ir.nodes import Instr, Local
from compiler.ir.ops import Op
from compiler.tools.debug.variables.collector import Rooting
from compiler.tools.debug.variables.describe import Locate, Located
from compiler.tools.debug.variables.history import History
from compiler.tools.debug.variables.machine_values import Contents, MachineValues
from compiler.tools.debug.variables.terms import (
    NO_FRAME,
    Point,
    Stored,
    Term,
    at_line,
    map_point,
    removed_by,
    shifted,
)
from compiler.tools.debug.variables.translate import in_machine_code
from compiler.tools.debug.variables.versions import Version


def watch_back_end(history: History, unit: pipeline.Unit) -> Locate:
    """Run the back end's stages."""
    versions = {each.name: history.latest[each] for each in history.module.definitions()}
    rooting = Rooting(history.module)
    functions: dict[str, _Function] = {}
    for row in pipeline.BACK_END:
        for function in functions.values():
            function.before_stage(row.name)
        with suppress(StopRequestedError):
            pipeline.run([row], unit)
        if row.name == "isel":
            selected = unit.back_end.functions
            functions = {f.name: _Function(f, versions[f.name], rooting) for f in selected}

    def locate(name: str, row: int, is_calling: bool) -> Located:
        function = functions.get(name)
        return function.locate(row, is_calling) if function else Located(None, None)

    return locate


class _Function:
    def __init__(self, code: MFunction, version: Version, rooting: Rooting) -> None:
        self._code, self._version, self._rooting = code, version, rooting
        self._known: dict[tuple[int, bool], Located] = {}
        # The instructions that stand where their row of IR does. A constant is built anywhere.
        self._rows: dict[int, Instr] = {}
        self._homes: dict[int, MBlock] = {}
        for block in code.blocks:
            for instr in block.instrs:
                row = self._origin(instr)
                if row and version.is_action(row) and not code.machine.constant(instr):
                    self._rows[instr.id], self._homes[instr.id] = row, block

    def _origin(self, instr: MInstr) -> Instr | None:
        origins = instr.source.origins
        is_own = origins and origins[0][0] == self._code.name
        return self._version.by_id.get(origins[0][1]) if is_own else None

    def before_stage(self, name: str) -> None:
        if name == "phi-elim":
            self._values = MachineValues(self._code)
            for block in self._code.blocks:
                for instr in block.instrs:
                    if self._homes.get(instr.id, block) is not block:  # it was hoisted
                        del self._rows[instr.id]
                    elif instr.source.origins and instr.id not in self._homes:
                        model = instr.source.origins[0][1]  # `shrink-wrap` copies exits
                        self._rows |= {instr.id: self._rows[model]} if model in self._rows else {}
        elif name == "frame":
            self._place_rows()
            self._values.follow()
        elif name == "layout":
            self._framed = self._with_frame()
            self._before_layout = {i.id for block in self._code.blocks for i in block.instrs}
        elif name == "gc-stackmaps":
            instrs = [i for block in self._code.blocks for i in block.instrs]
            self._copied = {i.id for i in instrs} - self._before_layout

    def _place_rows(self) -> None:
        """Spill code, copies and constants count as the next row that is in its place."""
        last: dict[MBlock, Instr] = {}
        first = next(filter(self._version.is_action, self._version.rows))
        for block in reverse_postorder(self._code.blocks[0], lambda block: block.succs):
            row = next((last[pred] for pred in block.preds if pred in last), first)
            placed = [self._rows[instr.id] for instr in block.instrs if instr.id in self._rows]
            last[block] = row = placed[-1] if placed else row
            for instr in reversed(block.instrs):
                row = self._rows.setdefault(instr.id, row)

    def _with_frame(self) -> set[int]:
        """The instructions, of those before `frame`, that run between prologue and epilogue."""
        pointer, known = self._code.machine.stack_pointer, self._values.before
        framed: set[int] = set()
        at_start = {self._code.blocks[0]: False}
        for block in reverse_postorder(self._code.blocks[0], lambda block: block.succs):
            has_frame = at_start[block]
            moves = False
            for instr in block.instrs:
                if instr.id not in known:
                    moves |= pointer in instr.defs
                    continue
                has_frame, moves = has_frame != moves, False
                if has_frame:
                    framed.add(instr.id)
            at_start |= dict.fromkeys(block.succs, has_frame or moves)
        return framed

    @cached_property
    def _final(self) -> dict[int, tuple[MBlock, int]]:
        return {i.id: (b, at) for b in self._code.blocks for at, i in enumerate(b.instrs)}

    @cached_property
    def _slots(self) -> dict[str, Slot]:
        return {slot.name: slot for slot in self._code.slots if slot.kind == "local"}

    def _model(self, instr: MInstr) -> int | None:
        """The id of the instruction from before `frame` that this is, or that `layout` copied."""
        if instr.id in self._values.before:
            return instr.id
        copied = (id_ for _, id_ in instr.source.origins if id_ in self._before_layout)
        id_ = next(copied, None) if instr.id in self._copied else None
        return id_ if id_ in self._values.before else None

    def locate(self, id_: int, is_calling: bool) -> Located:
        if id_ not in self._final:
            return Located(None, None)
        if (id_, is_calling) not in self._known:
            block, at = self._final[id_]
            span = block.instrs[at].source.span
            self._known[id_, is_calling] = Located(
                span and span.line, self._point(block, at, is_calling)
            )
        return self._known[id_, is_calling]

    def _point(self, block: MBlock, at: int, is_calling: bool) -> Point | None:
        """A later stage's instruction counts as the next older one, less what is written first."""
        instrs, machine = block.instrs, self._code.machine
        models = [*map(self._model, instrs)]
        after = next((i for i in range(at, len(instrs)) if models[i] is not None), None)
        before = next((i for i in range(at - 1, -1, -1) if models[i] is not None), None)
        near = before if after is None else after
        if near is None:
            return None
        model = models[near]
        assert model is not None
        added = instrs[0 if before is None else before + 1 : at]
        # Until the older one has run in full, its result is not there.
        unsure = [] if after == at else instrs[before if before is not None else 0 : after]
        written = {r for each in (*added, *unsure) for r in each.defs} | {machine.scratch}
        if is_calling and (call := instrs[at].call):
            written.update(members(call.clobbers))
        contents = {p: n for p, n in self._values.before[model].items() if p not in written}
        bases = {self._code.base, machine.stack_pointer}
        if model in self._framed:
            has_frame = not any(bases.intersection(each.defs) for each in instrs[at:near])
        else:  # in the epilogue the frame lasts until its base changes
            had = before is not None and models[before] in self._framed
            has_frame = had and not any(bases.intersection(each.defs) for each in added)
        row = self._rows[model]
        point = self._rooting.marked(self._version, row)
        point = at_line(point, instrs[at].source.span, self._version.rows[row].span)
        return map_point(
            point, in_machine_code(self._version, lambda v: self._find(v, contents, has_frame))
        )

    def _find(self, value: Local, contents: Contents, has_frame: bool) -> Term:
        code, names = self._code, self._code.machine.register_names
        is_slot = isinstance(value, Instr) and value.op is Op.ALLOCA
        if is_slot and value.id not in code.values:
            slot = self._slots.get(value.ref)
            if not slot:
                return removed_by("frame")
            base = Stored(None, ((names[code.base], None),), NO_FRAME)
            return shifted(base, slot.offset) if has_frame else NO_FRAME
        name = self._values.of_value.get(value.id)
        if name is None:
            return removed_by("isel")
        places = sorted(self._places(name, contents, has_frame), key=lambda p: p[1] is not None)
        is_computed = name in self._values.computed or not isinstance(value, Instr)
        lost = removed_by("regalloc" if is_computed else "peephole")
        return Stored(value.type, tuple(places), lost) if places else lost

    def _places(
        self, name: object, contents: Contents, has_frame: bool
    ) -> Iterator[tuple[str, int | None]]:
        code, names = self._code, self._code.machine.register_names
        for place, held in contents.items():
            if name in held and not isinstance(place, Slot):
                yield names[place], None
            elif name in held and isinstance(place, Slot) and has_frame:
                yield names[code.base], place.offset
