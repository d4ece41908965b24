"""A simulated run that can be put at any step: it is run once, and replayed from checkpoints."""

import ctypes
import threading
import zlib
from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, count
from typing import NamedTuple

import unicorn
from msgspec.structs import replace
from unicorn.unicorn_py3.unicorn import uclib

from compiler.execute.ending import Fault, conclude
from compiler.execute.machine import SimulatedMachine
from compiler.execute.processors import processor_of
from compiler.execute.replay import hooks
from compiler.execute.replay.checkpoints import BLANK_PAGE, PAGE, Checkpoint, Checkpoints, pages_of
from compiler.execute.replay.hooks import CALL, RING
from compiler.execute.replay.kernel import ReplayKernel, WatchedCpu
from compiler.execute.replay.tape import SEGMENT, Summary, Tape, step_limit_message
from compiler.execute.supervisor import Transcript
from compiler.link.executable import Executable
from compiler.link.host import HOST_BYTES, Host
from compiler.link.objects import CodeRow
from compiler.llvm.bridge.jit import Loaded

MOST_STEPS = 30_000_000
_KEPT_TAPES = 64
_STORES_BETWEEN_PAUSES, _ENDLESS = 100_000, 1 << 62
_NEVER = 1  # as in `SimulatedMachine.run`
_NO_STEP = -1


class Call(NamedTuple):
    step: int  # these three are of the call that it is making, unless it is the innermost
    site: int
    sp: int
    first_sp: int


class SimulatedReplay(SimulatedMachine):
    """`sites` are the rows that count as steps, in the order of their addresses."""

    def __init__(
        self, executable: Executable, sites: Sequence[CodeRow], host: Host, transcript: Transcript
    ) -> None:
        super().__init__(executable, processor_of(executable.target), host)
        self._sites, self.transcript = sites, transcript
        watched = WatchedCpu(self._cpu, self._kernel_wrote, self._kernel_unmapped)
        self.kernel: ReplayKernel = ReplayKernel(
            watched, self._processor, executable, host.mappable_bytes, transcript
        )
        self.flags = [self._flags(index) for index in range(len(sites))]
        self._install_hooks()
        self.length = 0
        self.summaries: list[Summary] = []
        self.tape = lru_cache(_KEPT_TAPES)(self._replay_tape)
        self._segment_pages: list[Sequence[int]] = []  # those that each segment wrote
        self._slow_tapes: dict[int, list[bytes]] = {}
        self._checkpoints = Checkpoints()
        self._base = 0  # the checkpoint from which the machine came to where it is
        self._dirty = self._loaded_pages()  # written since then
        self._shallowest = self._pauses = 0  # of the first run, since its last checkpoint
        self._fresh: set[int] = set()  # written in the last stretch that was run
        self._is_recording, self._interrupting = True, threading.Lock()

    def _flags(self, index: int) -> int:
        row, processor = self._sites[index], self._processor
        code = self.read(row.offset, row.size)
        begins = not index or self._sites[index - 1].function != row.function
        leaves = hooks.CALLS if processor.is_call(code) else 0
        return (hooks.RETURNS if code.startswith(processor.returns) else leaves) | (
            hooks.BEGINS * begins
        )

    def _install_hooks(self) -> None:
        code = range(self._sites[0].offset, self._sites[-1].offset + 1)
        entries = {
            row.offset: (index + 1) << hooks.FLAG_BITS | self.flags[index]
            for index, row in enumerate(self._sites)
        }
        self._tables = hooks.Tables(entries, code)
        self._shared = shared = self._tables.shared
        shared.sp_register, shared.unwinds = self._sp, self._executable.library is not None
        shared.read_register = self.REGISTER_READER
        shared.stop_processor = ctypes.cast(uclib.uc_emu_stop, ctypes.c_void_p).value
        self._code = step, store = [Loaded(each) for each in hooks.hook_codes()]
        address = ctypes.addressof(shared)
        self._hook(unicorn.UC_HOOK_CODE, step.address, address, code)
        self._hook(unicorn.UC_HOOK_MEM_WRITE, store.address, address, range(1 << 64))

    def _loaded_pages(self) -> set[int]:
        executable, sp = self._executable, self._get(self._sp)
        host = executable.runtime_symbols["rx.host"]
        filled = [range(host, host + HOST_BYTES), range(sp, sp + 1)]
        for segment in (executable.rodata, executable.text, executable.data):
            filled.append(range(segment.address, segment.address + segment.file_size))
        return {page for addresses in filled for page in pages_of(addresses)}

    # The first run

    def record(self) -> None:
        shared = self._shared
        self._cpu.reg_write(self._processor.pc, self._executable.entry)
        shared.fuel = _ENDLESS
        going = self._run_to(0)
        if going:
            self._save()
        while going and shared.step < MOST_STEPS:
            going = self._record_segment()
        with self._interrupting:
            self._is_recording = False
        self.length = shared.step
        self._conclude(going)
        self._stop_requested, shared.fuel = False, _ENDLESS
        shared.step = MOST_STEPS + 1  # the machine is at no step, and must first go back

    def _record_segment(self) -> bool:
        """A library can take long between steps. The run then pauses early, for a checkpoint."""
        shared, counts = self._shared, self._tables.counts
        start, end = shared.step, min(shared.step + SEGMENT, MOST_STEPS)
        shallowest = deepest = shared.depth
        pages: set[int] = set()
        going, stretches = True, 0
        while going and shared.step < end:
            shared.shallowest = shared.deepest = shared.depth
            shared.fuel, stretches = _STORES_BETWEEN_PAUSES, stretches + 1
            going = self._run_to(end) and shared.depth < hooks.MOST_DEPTH
            pages |= self._fresh
            shallowest, deepest = min(shallowest, shared.shallowest), max(deepest, shared.deepest)
            self._shallowest = min(self._shallowest, shared.shallowest)
            self._pauses += 1
            if going and self._pauses >= self._checkpoints.spacing:
                self._save()
        ran = {site: counts[site] for site in compress(count(), counts)}
        for site in ran:
            counts[site] = 0
        if ran:
            self.summaries.append(Summary(ran, shallowest, deepest))
            self._segment_pages.append(array("Q", pages))
            if stretches > 1:  # it would be slow to replay
                kept = self._ring(start, shared.step)
                self._slow_tapes[start // SEGMENT] = [zlib.compress(each, 1) for each in kept]
        return going

    def _ring(self, start: int, end: int) -> list[bytes]:
        """The sites and the depths of steps that have just been run."""
        steps = slice(start % RING, start % RING + end - start)
        return [bytes(self._tables.sites[steps]), bytes(self._tables.depths[steps])]

    def interrupt(self) -> None:
        with self._interrupting:
            if self._is_recording:
                self.transcript.exceed("run_seconds")
                self.stop()

    def _save(self) -> None:
        shallowest, depth = self._shallowest, self._shared.depth
        pages = {page: self.peek(page * PAGE, PAGE) or BLANK_PAGE for page in self._dirty}
        self._checkpoints.add(
            Checkpoint(
                self._shared.step,
                depth,
                self._cpu.context_save(),
                self.kernel.save(),
                frozenset(self._cpu.mem_regions()),
                self.stores(),
                pages,
                shallowest,
                bytes(self._tables.calls[shallowest * CALL.size : (depth + 1) * CALL.size]),
            )
        )
        self._base, self._dirty = len(self._checkpoints.all) - 1, set()
        self._shallowest, self._pauses = depth, 0

    def _conclude(self, goes_on: bool) -> None:
        shared, transcript = self._shared, self.transcript
        last = self._tables.sites[(self.length - 1) % RING]
        limit = ""
        if goes_on:
            limit = step_limit_message(MOST_STEPS, "machine code")
        elif shared.depth == hooks.MOST_DEPTH:
            limit = f"the debugger follows at most {hooks.MOST_DEPTH:,} calls inside one another"
        elif shared.overflowed:
            limit = "the program writes more memory at once than the debugger can follow"
        self._crash("stopped" if limit or transcript.exceeded else "trap")
        assert self._ending is not None
        transcript.output(1, self.pending_output(self.host()))
        returned = self.flags[last] & hooks.RETURNS or not self.length
        last_call = None if returned else self._sites[last]
        ending: Fault | int = self._ending
        self.result = conclude(self._executable, "sim", transcript, self.host(), ending, last_call)
        if limit:
            self.result = replace(self.result, outcome="limit", message=limit)

    def _run_to(self, step: int) -> bool:
        """Whether it paused. The step must be within a segment, or the dirty pages may overflow."""
        shared = self._shared
        shared.stop, shared.paused, self._ending, self._fresh = step, 0, None, set()
        with suppress(unicorn.UcError):  # a fault, which has been noted
            if not self._stop_requested:
                self._cpu.emu_start(self._get(self._processor.pc), _NEVER)
        self._fresh |= self._tables.take_dirty_pages()
        self._dirty |= self._fresh
        return bool(shared.paused)

    def _syscall(self, back: int) -> None:
        super()._syscall(back)
        if self._is_recording and self.transcript.exceeded:
            self._crash("stopped", back=back)

    def _kernel_wrote(self, addresses: range) -> None:
        self._fresh.update(pages_of(addresses))
        self._tables.note_store(addresses)

    def _kernel_unmapped(self, addresses: range) -> None:
        """Its pages are blank if they are mapped again."""
        self._dirty |= self._checkpoints.pages.intersection(pages_of(addresses))

    # Replays

    def go_to(self, step: int) -> None:
        shared, index = self._shared, self._checkpoints.before(step)
        if not self._checkpoints.all[index].step <= shared.step <= step:
            self._restore(index)
        self._go_on_to(step)

    def _go_on_to(self, step: int) -> None:
        while (here := self._shared.step) != step or not self._shared.paused:
            if not self._run_to(min(step, here - here % SEGMENT + SEGMENT)):
                raise RuntimeError(f"the replay went differently after step {here}")

    def _restore(self, index: int) -> None:
        cpu, shared, checkpoints = self._cpu, self._shared, self._checkpoints
        checkpoint, regions = checkpoints.all[index], frozenset(cpu.mem_regions())
        stale = self._dirty | checkpoints.differing(self._base, index)
        for first, last, _ in regions - checkpoint.regions:
            cpu.mem_unmap(first, last + 1 - first)
        for first, last, permissions in checkpoint.regions - regions:
            cpu.mem_map(first, last + 1 - first, permissions)
            stale |= checkpoints.pages.intersection(pages_of(range(first, last + 1)))
        for page, data in checkpoints.contents(index, stale).items():
            with suppress(unicorn.UcError):  # it is not mapped at that step
                cpu.mem_write(page * PAGE, data)
        checkpoints.write_calls(index, self._tables.calls)
        cpu.context_restore(checkpoint.processor)
        self.kernel.restore(checkpoint.kernel)
        shared.step, shared.depth = checkpoint.step, checkpoint.depth
        shared.last_flags, shared.paused, shared.store_count = hooks.PAUSED, 0, 0
        for each in checkpoint.stores:
            self._tables.note_store(each)
        self._base, self._dirty = index, set()

    def _replay_tape(self, segment: int) -> Tape:
        start, end = segment * SEGMENT, min((segment + 1) * SEGMENT, self.length)
        if packed := self._slow_tapes.get(segment):
            return Tape(*(array("I", zlib.decompress(each)) for each in packed))
        self.go_to(start)
        self._go_on_to(end - 1)
        return Tape(*(array("I", each) for each in self._ring(start, end)))

    def last_store(self, addresses: range, before: int) -> int | None:
        pages, shared = pages_of(addresses), self._shared
        shared.watched_start, shared.watched_end = addresses.start, addresses.stop
        try:
            for segment in range((before - 1) // SEGMENT, -1, -1):
                if any(page in pages for page in self._segment_pages[segment]):
                    hit = self._last_hit(segment * SEGMENT, min((segment + 1) * SEGMENT, before))
                    if hit != _NO_STEP:
                        return hit
        finally:
            shared.watched_end = 0
        return None

    def last_change(self, register: int, steps: range) -> int | None:
        """The last of these steps that gave the register another value."""
        self._shared.watched_register, end = register, steps.stop
        try:
            while end > steps.start:
                start = max(steps.start, (end - 1) // SEGMENT * SEGMENT)
                if (hit := self._last_hit(start, end)) != _NO_STEP:
                    return hit
                end = start
        finally:
            self._shared.watched_register = hooks.NO_REGISTER
        return None

    def _last_hit(self, start: int, end: int) -> int:
        self._shared.paused = self._shared.value_low = self._shared.value_high = 0
        self.go_to(start)
        self._shared.hit = _NO_STEP
        self._go_on_to(end)
        return int(self._shared.hit)

    # The machine, where it is

    @property
    def site(self) -> int:
        return self._tables.sites[int(self._shared.step) % RING]

    @property
    def depth(self) -> int:
        return int(self._shared.depth)

    def call(self, depth: int) -> Call:
        return Call(*CALL.unpack_from(self._tables.calls, depth * CALL.size))

    def registers(self, numbers: Sequence[int]) -> Sequence[int]:
        return list(map(self._get, numbers))

    def peek(self, address: int, size: int) -> bytes | None:
        try:
            return self.read(address, size) if size else b""
        except unicorn.UcError:
            return None

    def stores(self) -> list[range]:
        """What the last step wrote."""
        return self._tables.stores()

    def printed(self) -> tuple[int, int]:
        """The bytes of standard output and error so far, with those that are still buffered."""
        written = self.kernel.printed
        return written[1] + len(self.pending_output(self.host())), written[2]
