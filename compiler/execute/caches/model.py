"""Joins the caches and the predictor to a simulated machine, and prices what they saw."""

import ctypes

from compiler.execute.caches import data, predictor
from compiler.execute.machine import SimulatedMachine
from compiler.execute.processors import Processor
from compiler.execute.result import STALLS, Stall
from compiler.link.executable import Executable
from compiler.llvm.bridge.jit import Loaded, machine_code
from compiler.support.options import RunOptions
from compiler.targets import TARGETS


def compile_hooks() -> list[bytes]:
    return [machine_code(data.HOOK), machine_code(predictor.HOOK)]


class CacheModel:
    def __init__(
        self,
        options: RunOptions,
        executable: Executable,
        processor: Processor,
        reach: int,
        then: tuple[int, int],
    ) -> None:
        """No block ends `reach` bytes or more into the code. `then` is the hook that counts."""
        self._hooks = [Loaded(code) for code in compile_hooks()]
        self._processor, text = processor, executable.text
        self._base, self._code = text.address, executable.contents(text)
        self._alignment = TARGETS[executable.target].assembly.instruction_bytes or 1
        self._caches = data.DataCaches(options, text)
        ends = range(self._base, self._base + reach)
        self._predictor = predictor.Predictor(options, ends, self._decode, then)
        penalties = (options.l1_penalty, options.l2_penalty, options.branch_penalty)
        self._penalties = dict(zip(STALLS, penalties, strict=True))

    def attach(self, machine: SimulatedMachine) -> None:
        machine.on_instruction(self._hooks[0].address, ctypes.addressof(self._caches.state))
        machine.on_block(self._hooks[1].address, ctypes.addressof(self._predictor.state))

    def _decode(self, start: int, end: int) -> int:
        """Take in a block that is about to run, and give its branch's key. Decoding all of the
        code beforehand would take longer than most runs."""
        code = self._code[start - self._base : end - self._base]
        for address, accesses in self._processor.accesses(code, start):
            self._caches.watch(address, accesses)
        for offset, _, cost in self._processor.costs(code):
            if cost.kind == "branch":
                return (start + offset) // self._alignment
        return predictor.NO_BRANCH

    def stalls(self, address: int, size: int) -> dict[Stall, int]:
        """What one instruction suffered over the run; zeros are left out."""
        counts = (*self._caches.misses(address), self._predictor.mispredictions(address + size))
        return {stall: count for stall, count in zip(STALLS, counts, strict=True) if count}

    def penalty(self, stalls: dict[Stall, int]) -> int:
        return sum(self._penalties[stall] * count for stall, count in stalls.items())
