"""The journal of one compilation: each function's versions, and the edits that led to each."""

from collections.abc import Mapping, Sequence

from compiler.analysis.aliasing import Aliasing
from compiler.analysis.live_memory import owned_params
from compiler.frontend.variables import Declarations
from compiler.ir.nodes import Function, Instr, Local, Module, Param
from compiler.ir.ops import Op
from compiler.ir.values import Global, Value
from compiler.tools.debug.variables.edits import Edits, Inlined, Pass
from compiler.tools.debug.variables.effects import FAITHFUL, TRUST, Trust
from compiler.tools.debug.variables.start import Start
from compiler.tools.debug.variables.steps import Step
from compiler.tools.debug.variables.terms import Stale, removed_by
from compiler.tools.debug.variables.versions import Version


class History:
    def __init__(self, module: Module, declarations: Declarations) -> None:
        self.module, module.journal = module, self
        self.latest: dict[Function, Version] = {}
        self._declarations = declarations
        self._edits: dict[Function, Edits] = {}
        self._pass = Pass("", FAITHFUL)
        self._owned: dict[Function, list[Param]] = {}
        self._written: set[Global] = set()
        self.lost_globals: dict[str, Stale] = {}
        self.finish_pass()

    def start_pass(self, name: str) -> None:
        self.finish_pass()
        self._pass = Pass(name, TRUST.get(name, Trust.NONE))
        if Trust.DROPS_GLOBALS in self._pass.trust:
            self._written = self._written_globals()
        if self._pass.trust & (Trust.DROPS_WRITES | Trust.SHARES_SLOTS):
            aliasing = Aliasing(self.module)
            if Trust.DROPS_ARGUMENTS in self._pass.trust:
                self._owned = owned_params(aliasing)
            for function in aliasing.graph.functions:
                for row in function.instrs():
                    if row.op is Op.CALL and not aliasing.access(row).writes:
                        self._pass.readers.add(row)
                    elif row.op is Op.ALLOCA and not aliasing.escapes(row):
                        self._pass.private.add(row)

    def finish_pass(self) -> None:
        if self._owned:
            self._note_unwritten_arguments()
        for function in self.module.definitions():
            self.checkpoint(function)
        if self._written:
            lost = self._written - self._written_globals()
            for each in lost:
                size = self.module.layout.size(each.value_type)
                self.lost_globals[each.name] = Stale(each, size, removed_by(self._pass.name))
        self._owned, self._written = {}, set()

    def _note_unwritten_arguments(self) -> None:
        changed = {f: own for f, own in self._owned.items() if self.latest[f].number != f.version}
        for function in self.module.definitions():
            for call in function.calls():
                if (callee := call.callee) in changed:
                    passed = zip(callee.params, call.args[1:], strict=False)
                    slots = [arg for param, arg in passed if param in changed[callee]]
                    self._of(function).unwritten[call] = slots

    def _written_globals(self) -> set[Global]:
        versions = (self.latest[function] for function in self.module.definitions())
        roots = (v.root(t.base) for v in versions for row in v.rows if (t := v.only_target(row)))
        return {root for root in roots if isinstance(root, Global)}

    def checkpoint(self, function: Function) -> None:
        old = self.latest.get(function)
        if old is None:
            # A function that a pass made has none of the front end's rows.
            declared = [] if self._pass.name else self._declarations.functions.get(function.name)
            self.latest[function] = Version(function, Start(declared or [], self.module).point)
        elif old.number != function.version or function in self._edits:
            step = Step(old, self._edits.pop(function, Edits()), self._pass)
            self.latest[function] = Version(function, step.point)

    def _of(self, function: Function) -> Edits:
        if function not in self._edits:
            self._edits[function] = Edits()
        return self._edits[function]

    def replaced(self, old: Local, new: Value) -> None:
        self._of(old.function).replaced[old] = new

    def moved(self, instr: Instr) -> None:
        self._of(instr.function).moved.add(instr)

    def copied(self, function: Function, copies: Mapping[Value, Value]) -> None:
        originals = self._of(function).originals
        for model, copy in copies.items():
            if not isinstance(model, Instr) or not isinstance(copy, Instr):
                continue
            if copy.origins[:1] == ((function.name, model.id),):
                originals[copy] = originals.get(model, model)

    def inlined(self, call: Instr, callee: Function, copies: Mapping[Value, Value]) -> None:
        self.checkpoint(callee)
        self._of(call.function).inlined.append(Inlined(call, self.latest[callee], copies))

    def split(self, slot: Instr, parts: Mapping[int, Instr]) -> None:
        self._of(slot.function).parts[slot] = parts

    def divided(self, integer: Local, words: Sequence[Value]) -> None:
        self._of(integer.function).words[integer] = words

    def promoting(self, function: Function, slots: Sequence[Instr]) -> None:
        self.checkpoint(function)
        self._of(function).promoted.update(slots)
