"""Runs a program on the simulator, and logs an event for each call and each return.

An event has two hashes. Its key is of the function, the arguments or the result, and how much has
been printed. The other is of the regions of memory that the function touches; since that costs
time, only so many calls of each function have it. The values themselves are fetched by running
again, and only for the events that differ. A hook in Python would be too slow, so the hook is
hook.c.
"""

import ctypes
import mmap
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path as FilePath
from typing import Any, NamedTuple, cast

import msgspec
from unicorn import riscv_const
from unicorn.unicorn_py3.unicorn import uclib

from compiler.execute.engines import execute
from compiler.execute.machine import SimulatedMachine
from compiler.execute.result import RunResult
from compiler.execute.watch import Machine
from compiler.ir.types import NumberType, Type
from compiler.link.host import FILE_PENDING_END, FILE_PENDING_START, Host
from compiler.llvm.bridge.jit import LoadedObject, host_triple
from compiler.support.disk_cache import kept_on_disk
from compiler.support.limits import Limits
from compiler.support.options import RunOptions
from compiler.targets import TARGETS
from compiler.toolchain.objects import compile_for_host
from compiler.tools.compare.code import CALLEE_SAVED, SP, Code
from compiler.tools.compare.conventions import SLOTS, STACK, Slots
from compiler.tools.compare.regions import MOST_DIMENSIONS, MOST_POINTERS, Length, Path, Region

CAPACITY = 1 << 20  # events, of 40 bytes each
SCRATCH_BYTES = 1 << 20  # of a longer region, only so much is compared
NEVER = 1 << 62
_MOST_FRAMES = 1 << 17
_FRAME_WORDS = 9 + SLOTS
_ENDS = {"call": 1, "return": 2}
_BEGINS, _FLAG_BITS, _REGION = 4, 3, 2

_COLUMNS = {"keys": 8, "memories": 8} | dict.fromkeys(
    ("tags", "partners", "sites", "clobbers", "numbers", "clocks"), 4
)
_STATE = """
    read_registers read_memory show stop register_ids register_places registers code functions
    frames keys memories tags partners sites clobbers numbers clocks scratch wanted code_start
    code_bytes word_bytes preserved capacity most_frames most_blocks allowance start sampling
    last_event first_wrong_byte pending_end pending_start stream written clock count depth
    blocks cut site was_outside wrong_event wrong_site"""
_FUNCTION = """
    numbers regions arguments results region_count stack_words prints quiet first_dense last_dense
    calls spent dearest"""


class _State(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint64) for name in _STATE.split())


class _Function(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint64) for name in _FUNCTION.split())


class Probe(NamedTuple):
    region: Region
    on_entry: bool
    on_return: bool


@dataclass
class Watched:
    """What to log of one function. Its place in the list is its number in the log."""

    name: str
    arguments: Sequence[tuple[Slots, Type]] = ()
    results: Sequence[tuple[Slots, Type]] = ()
    parameters: Sequence[Slots] = ()  # where the probes' paths start
    probes: Sequence[Probe] = ()
    prints: bool = False
    quiet: bool = False  # whether to leave it out
    dense: range = range(0)  # the calls whose memory is hashed at any cost


@dataclass
class Request:
    functions: list[Watched]
    first_wrong_byte: int
    allowance: int  # for hashing memory, for each function; a unit is about a quarter nanosecond
    most_blocks: int = NEVER
    start: int = 0  # the call at which to begin, counted among all; those under way come first
    sampling: bool = False  # whether to show each function's first calls, without their memory
    wanted: Sequence[int] = ()  # the events to show whole; the run stops after the last
    # Bytes to write after the wanted event, by address. The run then goes on.
    changes: Mapping[int, bytes] = field(default_factory=dict)


class Contents(msgspec.Struct, array_like=True):
    address: int
    count: int  # in the first dimension; 0 if it cannot be read
    data: bytes


class Detail(msgspec.Struct, array_like=True):
    slots: list[int]
    printed: int
    regions: list[Contents]


class _Report(msgspec.Struct):
    columns: dict[str, bytes]
    details: dict[int, Detail]
    dearest: list[int]
    ages: dict[int, int]
    state: dict[str, int]


class Log:
    """Events are numbered from 0. An entry's partner is its return, or 0 if it has none."""

    def __init__(self, result: RunResult, report: _Report) -> None:
        self.result, self.details = result, report.details
        self.key_bytes, self.memory_bytes = report.columns["keys"], report.columns["memories"]
        self.keys, self.memories = (
            memoryview(b).cast("Q") for b in (self.key_bytes, self.memory_bytes)
        )
        self.tags, self.partners, self.sites, self.clobbers = (
            array("I", report.columns[name]) for name in ("tags", "partners", "sites", "clobbers")
        )
        self.numbers = array("I", report.columns["numbers"])  # which call of its function, from 1
        self.clocks = array("I", report.columns["clocks"])  # and which of all calls
        self.dearest = report.dearest  # the most that one hash of memory cost, by function
        self.ages = report.ages  # the blocks run since each call that was under way at the end
        state = report.state
        self.count, self.blocks, self.last_site = state["count"], state["blocks"], state["site"]
        self.out_of_blocks = self.blocks == state["most_blocks"]
        self.is_full = bool(state["cut"]) and not self.out_of_blocks
        self.is_whole = not state["cut"] and result.outcome != "limit"
        # The call that printed the first wrong byte, and how many events came before it.
        self.wrong_site = state["wrong_site"]
        self.wrong_event = state["wrong_event"] if self.wrong_site else NEVER

    def function(self, event: int) -> int:
        return self.tags[event] >> 1

    def is_return(self, event: int) -> bool:
        return bool(self.tags[event] & 1)

    def last_number(self, function: int, end: int) -> int:
        """Of its last call that begins by the event `end`, or 0."""
        backward = self.tags[end::-1]
        if function << 1 not in backward:
            return 0
        return self.numbers[len(backward) - 1 - backward.index(function << 1)]


@cache
def _hook_object() -> bytes:
    source, triple = FilePath(__file__).with_name("hook.c"), host_triple()
    return kept_on_disk(f"calls-{triple}", bytes, lambda: compile_for_host(source, triple))


def record(
    code: Code, request: Request, stdin: bytes, options: RunOptions, limits: Limits
) -> Log | None:
    """None if the simulator's process was lost."""
    recorder = _Recorder(code, request, _hook_object())
    result = execute(code.executable, stdin, options, limits, recorder)
    report, result.watched = result.watched, None
    return Log(result, msgspec.msgpack.decode(report, type=_Report)) if report else None


def _address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class _Recorder:
    def __init__(self, code: Code, request: Request, hook: bytes) -> None:
        self._executable, self._request, self._hook = code.executable, request, hook
        self._word = TARGETS[code.executable.target].word_bytes
        self._details: dict[int, Detail] = {}
        self._shown = Detail([], 0, [])
        self._kept: list[object] = []  # the hook has their addresses
        self._code = array("I", bytes(self._executable.code_bytes + 4))
        start = self._executable.code_start
        for number, function in enumerate(request.functions, 1):
            for index, address in enumerate(code.functions.get(function.name, ())):
                flags = _ENDS.get(code.instructions[address].kind, 0) | _BEGINS * (index == 0)
                self._code[(address - start) // 4] = number << _FLAG_BITS | flags

    def _words(self, words: Sequence[int], code: str = "Q") -> int:
        self._kept.append(held := array(code, [*(word % (1 << 64) for word in words), 0]))
        return held.buffer_info()[0]

    def _room(self, size: int) -> int:
        self._kept.append(memory := mmap.mmap(-1, size, mmap.MAP_PRIVATE))
        return ctypes.addressof(ctypes.c_char.from_buffer(memory))

    def breakpoints(self) -> Mapping[int, Callable[[Machine], None]]:
        request, executable = self._request, self._executable
        self._loaded = LoadedObject(self._hook)
        self._functions = (_Function * len(request.functions))(
            *map(self._function, request.functions)
        )
        registers = self._room(8 * SLOTS)
        ids = [riscv_const.UC_RISCV_REG_X0 + n for n in range(32)]
        ids += [riscv_const.UC_RISCV_REG_FA0 + n for n in range(8)]
        self._state = _State(
            read_registers=_address_of(uclib.uc_reg_read_batch),
            read_memory=_address_of(uclib.uc_mem_read),
            register_ids=self._words(ids, "i"),
            register_places=self._words([registers + 8 * n for n in range(len(ids))]),
            registers=registers,
            code=self._code.buffer_info()[0],
            functions=ctypes.addressof(self._functions),
            frames=self._room(8 * _FRAME_WORDS * _MOST_FRAMES),
            scratch=self._room(SCRATCH_BYTES + 8),
            wanted=self._words([*sorted(set(request.wanted)), NEVER]),
            code_start=executable.code_start,
            code_bytes=executable.code_bytes,
            word_bytes=self._word,
            preserved=CALLEE_SAVED | 1 << SP,
            capacity=CAPACITY,
            most_frames=_MOST_FRAMES,
            most_blocks=request.most_blocks,
            allowance=request.allowance,
            start=request.start,
            sampling=request.sampling,
            last_event=NEVER if request.changes else max(request.wanted, default=NEVER),
            first_wrong_byte=request.first_wrong_byte,
            site=executable.code_start,
            **{name: self._room(size * CAPACITY) for name, size in _COLUMNS.items()},
        )
        return {executable.runtime_symbols["rx.start"]: self._attach, **self._at_main()}

    def _at_main(self) -> dict[int, Callable[[Machine], None]]:
        main = self._executable.symbols.get("main")
        return {main: self._find_output} if main else {}

    def _attach(self, machine: Machine) -> None:
        state, simulated = self._state, cast(SimulatedMachine, machine)
        if state.show:
            return
        show = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *[ctypes.c_uint64] * 4)(self._show)
        stop = ctypes.CFUNCTYPE(None)(simulated.stop)
        self._kept += [show, stop]
        state.show, state.stop = _address_of(show), _address_of(stop)
        simulated.kernel.on_print = self._count_output
        simulated.on_block(self._loaded.address("enter_block"), ctypes.addressof(state))

    def _find_output(self, machine: Machine) -> None:
        """What is printed waits in the runtime's buffer, or in that of C's `stdout`."""
        state, symbols, word = self._state, self._executable.runtime_symbols, self._word

        def field_at(name: str) -> int:
            return symbols["rx.host"] + word * Host._fields.index(name)

        if file := int.from_bytes(machine.read(field_at("c_stdout"), word), "little"):
            state.pending_end = file + word * FILE_PENDING_END
            state.pending_start = file + word * FILE_PENDING_START
        else:
            state.pending_end, state.stream = field_at("output_pending"), symbols.get("STREAM", 0)

    def _count_output(self, size: int) -> None:
        self._state.written += size

    def _function(self, function: Watched) -> _Function:
        numbers = [
            word
            for slots, type_ in (*function.arguments, *function.results)
            for word in (slots[0], slots[1] if slots[1:] else SLOTS, cast(NumberType, type_).mask)
        ]
        regions = [word for probe in function.probes for word in self._region(probe, function)]
        last_slot = max((slot for slots in function.parameters for slot in slots), default=0)
        return _Function(
            numbers=self._words(numbers),
            regions=self._words(regions),
            arguments=len(function.arguments),
            results=len(function.results),
            region_count=len(function.probes),
            stack_words=max(last_slot + 1 - STACK, 0),
            prints=function.prints,
            quiet=function.quiet,
            first_dense=function.dense.start,
            last_dense=max(function.dense.stop - 1, 0),
        )

    def _region(self, probe: Probe, function: Watched) -> list[int]:
        def words(path: Path | None) -> list[int]:
            slot, offsets = SLOTS, list(path.offsets if path else ())
            if path and isinstance(path.root, str):
                offsets[0] += self._executable.symbols[path.root]
            elif path:
                slot = function.parameters[int(path.root)][0]
            return [slot, len(offsets), *offsets, *[0] * (MOST_POINTERS + 1 - len(offsets))]

        region = probe.region
        dimensions = [*region.dimensions, *[(1, 1)] * (MOST_DIMENSIONS - len(region.dimensions))]
        length = first if isinstance(first := dimensions[0][0], Length) else None
        return [
            *words(region.path),
            *words(length.path if length else None),
            bool(length and length.stored),
            *(count if isinstance(count, int) else 0 for count, _ in dimensions),
            *(stride for _, stride in dimensions),
            (region.type.bits + 7) // 8,
            region.type.mask,
            probe.on_entry,
            probe.on_return,
        ]

    def _show(self, cpu: int, kind: int, first: int, second: int, third: int) -> None:
        if kind != _REGION:
            slots = list((ctypes.c_uint64 * SLOTS).from_address(second))
            self._details[first] = self._shown = Detail(slots, third, [])
            for address, data in self._request.changes.items():
                uclib.uc_mem_write(ctypes.c_void_p(cpu), address, data, len(data))
        else:
            data = ctypes.string_at(self._state.scratch, third)
            self._shown.regions.append(Contents(first, second, data))

    def report(self, machine: Machine) -> bytes:
        state = self._state
        frames = (ctypes.c_uint64 * _FRAME_WORDS * state.depth).from_address(state.frames)
        report = _Report(
            {
                n: ctypes.string_at(getattr(state, n), size * state.count)
                for n, size in _COLUMNS.items()
            },
            self._details,
            [function.dearest for function in self._functions],
            {frame[1]: state.blocks - frame[3] for frame in frames},
            {name: getattr(state, name) for name in _STATE.split()},
        )
        return msgspec.msgpack.encode(report)
