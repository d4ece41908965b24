"""A run of machine code, on the simulator."""

from collections.abc import Iterator
from functools import lru_cache

from compiler.execute.ending import globals_message
from compiler.execute.engines import host_for, within_address_space
from compiler.execute.processors import processor_of
from compiler.execute.replay import hooks
from compiler.execute.replay.simulated import Call, SimulatedReplay
from compiler.execute.supervisor import Transcript
from compiler.ir.arith import signed
from compiler.link.executable import Executable
from compiler.link.objects import Root as MapRoot
from compiler.link.stackmaps import place, root_place
from compiler.support.diagnostics import CannotRunError, UsageError
from compiler.support.options import DEFAULT_RUN
from compiler.targets import TARGETS
from compiler.tools.debug.run import Activation, Moment, Run, sites_of
from compiler.tools.debug.search import find
from compiler.tools.debug.spelling import float_register_text
from compiler.tools.debug.stack_frames import StackFrames
from compiler.tools.debug.states import Register, Root, Slot, Value
from compiler.tools.debug.variables import Variable
from compiler.trace.manifest import Trace

_KEPT_REGISTER_FILES = 4096
_MOST_ROOTS = 16  # of one array


class MachineRun(Run):
    bounds_its_memory = True
    recording: SimulatedReplay

    def __init__(self, trace: Trace, key: str, executable: Executable) -> None:
        executable.check_engine("sim")
        self.stage, self.executable = key, executable
        self.target = target = TARGETS[executable.target]
        by_id = {(site.function, site.row.id): site for site in sites_of(trace, key)}
        self.rows = [r for r in executable.rows if r.size and (r.function, r.row) in by_id]
        self.sites = [by_id[row.function, row.row] for row in self.rows]
        if not self.sites:
            raise CannotRunError("the program has no code of its own to step through")
        self.starts = {row.function: row.offset for row in reversed(self.rows)}
        self.safepoints = {
            (each.function, each.row): each
            for address, each in executable.safepoints
            if executable.row_at(address - 1)
        }
        self.frames = StackFrames(trace, self.sites, target)
        processor, abi = processor_of(executable.target), target.abi
        names = (*target.general.registers, *target.floating.registers)
        self._numbers = dict(
            zip(names, (*processor.by_dwarf_number, *processor.floats), strict=True)
        )
        self.preserved = {*abi.callee_saved, *abi.float_callee_saved, abi.stack_pointer}
        self._registers_at = lru_cache(_KEPT_REGISTER_FILES)(self._read_registers)
        hooks.hook_codes()  # LLVM makes them in a process of its own, which the child cannot start

    def load(self, transcript: Transcript) -> None:
        limits = transcript.limits = within_address_space(transcript.limits, self.executable)
        if (size := self.executable.global_bytes) > limits.heap_bytes:
            raise CannotRunError(globals_message(size, limits))
        host = host_for(self.executable, DEFAULT_RUN, limits)
        self.recording = SimulatedReplay(self.executable, self.rows, host, transcript)

    def _read_registers(self, step: int) -> dict[str, int]:
        self.recording.go_to(step)
        values = self.recording.registers(list(self._numbers.values()))
        return dict(zip(self._numbers, values, strict=True))

    def moment(self, step: int, most_frames: int) -> Moment:
        """An outer frame has the registers that it had at its call, so nothing is unwound."""
        replay = self.recording
        replay.go_to(step)
        depth, stores = replay.depth, replay.stores() if step else []
        calls = [replay.call(each) for each in range(max(depth + 1 - most_frames, 0), depth + 1)]
        calls[-1] = calls[-1]._replace(step=step, site=replay.site)
        files = [self._registers_at(call.step) for call in calls]
        replay.go_to(step)
        activations: list[Activation] = [
            _Call(self, call, registers, call.step == step)
            for call, registers in zip(calls[::-1], files[::-1], strict=True)
        ]
        sp, pc = files[-1][self.target.abi.stack_pointer], self.rows[replay.site].offset
        if self.sites[replay.site].begins or replay.flags[replay.site - 1] & hooks.CALLS:
            # What a library left below the stack pointer is of no interest.
            host = replay.host()
            dead = range(host.stack_top - host.stack_bytes, sp)
            stores = [each for each in stores if each.start not in dead]
        return Moment(activations, depth, stores, replay.printed(), self._shown(files[-1]), pc)

    def _shown(self, values: dict[str, int]) -> list[Register]:
        shown = []
        for kind in (self.target.general, self.target.floating):
            floating = kind is self.target.floating
            for name in kind.registers:
                value = values[name]
                number = str(signed(value, 8 * kind.bytes))
                text = float_register_text(value, kind.bytes) if floating else number
                shown.append(Register(name=name, bits=hex(value), text=text, floating=floating))
        return shown

    def begins_call(self, site: int, previous: int) -> bool:
        """It does not if a loop leads back to the first row."""
        leaves = self.recording.flags[previous] & (hooks.CALLS | hooks.RETURNS)
        return bool(leaves) or self.sites[previous].function != self.sites[site].function

    def last_store(self, addresses: range, before: int) -> int | None:
        return self.recording.last_store(addresses, before)

    def last_definition(self, value: int, before: int) -> int | None:
        raise UsageError(f"`{self.stage}` is machine code, which has no SSA values")

    def last_assignment(self, register: str, before: int) -> int | None:
        """A row may write the value that was there, and a library writes without saying so."""
        if register not in self._numbers:
            raise UsageError(f"{self.target.title} has no register `{register}`")
        replay = self.recording
        writers = {
            index
            for index, site in enumerate(self.sites)
            if register in site.row.defs and not replay.flags[index] & hooks.CALLS
        }
        named = find(replay, before - 1, lambda site, _: site in writers, back=True)
        since = range(0 if named is None else named + 1, before)
        changed = replay.last_change(self._numbers[register], since)
        return named if changed is None else changed


class _Call:
    def __init__(
        self, run: MachineRun, call: Call, registers: dict[str, int], is_innermost: bool
    ) -> None:
        self._run, self._registers, self._is_innermost = run, registers, is_innermost
        self.site, self.step, self._first_sp = run.sites[call.site], call.step, call.first_sp
        row = run.rows[call.site]
        self.pc_offset = row.offset + (0 if is_innermost else row.size) - run.starts[row.function]

    def read(self, address: int, size: int) -> bytes | None:
        return self._run.recording.peek(address, size)

    def symbol(self, name: str) -> int | None:
        executable = self._run.executable
        return executable.symbols.get(name, executable.runtime_symbols.get(name))

    def register(self, name: str) -> int | None:
        known = self._is_innermost or name in self._run.preserved
        return self._registers.get(name) if known else None

    def values(self) -> list[Value]:
        return []

    def slots(self, variables: list[Variable]) -> list[Slot]:
        sp = self._registers[self._run.target.abi.stack_pointer]
        return self._run.frames.slots(self.site.function, sp, self._first_sp, variables, self.read)

    def roots(self) -> list[Root] | None:
        safepoint = self._run.safepoints.get((self.site.function, self.site.row.id))
        return [r for root in safepoint.roots for r in self._roots(root)] if safepoint else None

    def _roots(self, root: MapRoot) -> Iterator[Root]:
        target, name = self._run.target, self._run.executable.target
        base = self._registers[target.general.registers[root.register]]
        if root.kind == "register":
            yield Root(name=root.name, place=root_place(root, name), text=_pointer_text(base))
            return
        for index in range(min(root.count, _MOST_ROOTS)):
            beyond = index * (root.stride or target.pointer_bytes)
            data = self.read(base + root.offset + beyond, target.pointer_bytes) or b""
            yield Root(
                name=f"{root.name}+{beyond}" if beyond else root.name,
                place=place(root.register, root.offset + beyond, name),
                text=_pointer_text(int.from_bytes(data, "little")),
            )


def _pointer_text(value: int) -> str:
    return hex(value) if value else "null"
