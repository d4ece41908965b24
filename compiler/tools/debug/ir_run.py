"""A run of a stage of IR, on the interpreter."""

from array import array
from bisect import bisect_left
from functools import cached_property, lru_cache
from itertools import islice

from compiler.analysis.heap import Collecting, uses_collector
from compiler.execute.interpreter.libc import borrowed
from compiler.execute.interpreter.values import Datum, decode, is_scalar
from compiler.execute.interpreter.writing import printable_runs
from compiler.execute.replay import interpreted
from compiler.execute.replay.interpreted import InterpretedReplay
from compiler.execute.supervisor import Transcript
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.ir.nodes import Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import VOID, is_aggregate
from compiler.lower.gc.roots import RootLiveness, Roots
from compiler.lower.legalize.formats import needs_c_library
from compiler.support.diagnostics import UsageError
from compiler.tools.debug.run import Activation, Moment, Run, sites_of
from compiler.tools.debug.spelling import bytes_text, shown_bytes, typed_text
from compiler.tools.debug.states import Root, Slot, Value
from compiler.tools.debug.variables import Variable
from compiler.trace.manifest import Trace

_MOST_STORES = 256
_KEPT_INDEXES = 512


class IrRun(Run):
    recording: InterpretedReplay

    def __init__(self, trace: Trace, key: str) -> None:
        self.stage, self.module = key, restore_module(trace, key)
        self._has_safepoints = trace.manifest.stage(key).phase == "gc"
        own = [each for each in self.module.definitions() if not each.library]
        self.locals: dict[str, dict[int, Local]] = {
            function.name: {each.id: each for each in (*function.params, *function.instrs())}
            for function in own
        }
        self.instrs = [instr for function in own for instr in function.instrs()]
        by_id = {(site.function, site.row.id): site for site in sites_of(trace, key)}
        self.sites = [by_id[function.name, i.id] for function in own for i in function.instrs()]
        self.steps_by_id = lru_cache(_KEPT_INDEXES)(self._steps_by_id)
        self.safepoints = lru_cache(None)(self._safepoints)
        # These come from files, which the child cannot open.
        printable_runs()
        if needs_c_library(self.module):
            borrowed.functions()

    def load(self, transcript: Transcript) -> None:
        self.recording = InterpretedReplay(self.module, self.instrs, transcript)

    def moment(self, step: int, most_frames: int) -> Moment:
        recording = self.recording
        activations: list[Activation] = []
        running: int | None = step
        while running is not None and len(activations) < most_frames:
            activations.append(_Call(self, running, step))
            running = recording.activations[running].call
        stores = islice(recording.memory.stores_of(step - 1), _MOST_STORES) if step else ()
        depth = recording.activations[step].depth
        return Moment(activations, depth, list(stores), recording.printed(step))

    def begins_call(self, site: int, previous: int) -> bool:
        return True  # nothing may jump to an entry block

    def last_store(self, addresses: range, before: int) -> int | None:
        return self.recording.memory.last_store(addresses, before)

    def last_definition(self, value: int, before: int) -> int | None:
        call = _Call(self, before, before)
        if any(param.id == value for param in call.function.params):
            return self.recording.activations[before].call
        return call.definition(value, before)

    def last_assignment(self, register: str, before: int) -> int | None:
        raise UsageError(f"`{self.stage}` is IR, which has no registers")

    def _steps_by_id(self, activation: interpreted.Activation) -> dict[int, "array[int]"]:
        steps: dict[int, array[int]] = {}
        sites = self.recording.sites
        for step in activation.steps:
            if (site := sites[step]) in steps:
                steps[site].append(step)
            else:
                steps[site] = array("I", [step])
        return {self.instrs[site].id: each for site, each in steps.items()}

    @cached_property
    def _collecting(self) -> Collecting | None:
        collects = self._has_safepoints and uses_collector(self.module)
        return Collecting(self.module) if collects else None

    def _safepoints(self, function: Function) -> dict[Instr, Roots]:
        if self._collecting is None or function not in self._collecting.functions:
            return {}
        return RootLiveness(function, self._collecting).at_calls()


class _Call:
    """A call that was last running at `step`, as it is at the step `now`."""

    def __init__(self, run: IrRun, step: int, now: int) -> None:
        self._run, self._recording, self.step, self._now = run, run.recording, step, now
        index = self._recording.sites[step]
        self.site, self._instr = run.sites[index], run.instrs[index]
        self.function = run.module.functions[self.site.function]
        activation = self._recording.activations[step]
        self._steps = run.steps_by_id(activation)
        ids = (param.id for param in self.function.params)
        self._arguments = dict(zip(ids, activation.arguments, strict=True))

    def read(self, address: int, size: int) -> bytes | None:
        return self._recording.memory.read_at(address, size, self._now) if size else b""

    def symbol(self, name: str) -> int | None:
        return self._recording.symbols.get(name)

    def definition(self, id_: int, before: int) -> int | None:
        steps = self._steps.get(id_, ())
        index = bisect_left(steps, before)
        return steps[index - 1] if index else None

    def value(self, id_: int) -> Datum | None:
        """A block's phis all have their values as soon as it is entered."""
        if self._instr.op is not Op.PHI:
            return self._value_before(id_, self.step)
        phis = self._instr.block.phis()
        return self._value_before(id_, self.step + len(phis) - phis.index(self._instr))

    def _value_before(self, id_: int, step: int) -> Datum | None:
        written = self.definition(id_, step)
        return self._arguments.get(id_) if written is None else self._recording.values[written]

    def values(self) -> list[Value]:
        own = self._recording.activations[self.step].steps
        index = bisect_left(own, self.step)
        # A call's result is new when the caller goes on, many steps after the call.
        latest = self._run.instrs[self._recording.sites[own[index - 1]]].id if index else None
        fresh = () if self.step != self._now else (latest,) if index else self._arguments
        return [
            Value(id=id_, name=each.ref, text=typed_text(each.type, datum), changed=id_ in fresh)
            for id_, each in self._run.locals[self.site.function].items()
            if each.type is not VOID and (datum := self._value_before(id_, self.step)) is not None
        ]

    def slots(self, variables: list[Variable]) -> list[Slot]:
        named = {at: each for each in variables for at, _ in each.memory[:1]}
        slots = []
        for each in self._run.locals[self.site.function].values():
            if isinstance(each, Instr) and each.op is Op.ALLOCA:
                address = self.value(each.id)
                if address and (size := self._recording.memory.size_at(address, self._now)):
                    variable = named.get(address)
                    name = variable.name if variable else each.variable
                    text = variable.text if variable else self._contents(each, address, size)
                    slots.append(
                        Slot(place=each.ref, address=hex(address), size=size, name=name, text=text)
                    )
        return slots

    def _contents(self, alloca: Instr, address: int, size: int) -> str:
        if not self._recording.memory.is_written(address, self._now):
            return "not written yet"
        data = self.read(address, shown_bytes(size))
        if data and is_aggregate(alloca.element):  # a word of it would read as one number
            return data.hex(" ") + " …" * (size > len(data))
        if data and is_scalar(alloca.element) and not alloca.args and len(data) == size:
            bits = int.from_bytes(data, "little")
            return typed_text(alloca.element, decode(alloca.element, bits, self._run.module.layout))
        return bytes_text(data, size)

    def roots(self) -> list[Root] | None:
        roots = self._run.safepoints(self.function).get(self._instr)
        if roots is None:
            return None
        found = [
            Root(name=each.variable or each.ref, place=each.ref, text=typed_text(each.type, datum))
            for each in roots.values
            if (datum := self.value(each.id)) is not None
        ]
        for slot in roots.slots:
            if isinstance(slot, Instr) and (address := self.value(slot.id)):
                text = self._contents(
                    slot, address, self._recording.memory.size_at(address, self._now)
                )
                found.append(Root(name=slot.variable or slot.ref, place=f"[{slot.ref}]", text=text))
        return found
