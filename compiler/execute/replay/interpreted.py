"""An interpreted run that can be read at any step. It is run once, and all that it does is kept.

The interpreter's calls are Python's, which cannot be saved and resumed, so it has no checkpoints.
"""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from compiler.execute.interpreter import run_machine
from compiler.execute.interpreter.console import Console
from compiler.execute.interpreter.machine import Machine
from compiler.execute.interpreter.memory import Allocation
from compiler.execute.interpreter.stops import LimitError
from compiler.execute.interpreter.translate import Translator
from compiler.execute.interpreter.values import Datum
from compiler.execute.replay.history import RecordedMemory
from compiler.execute.replay.tape import SEGMENT, Summary, Tape, step_limit_message
from compiler.execute.supervisor import Transcript
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import VOID
from compiler.support.options import DEFAULT_RUN

MOST_STEPS = 1_500_000


class Activation:
    """One call of one of the program's own functions."""

    __slots__ = ("arguments", "call", "depth", "steps")

    def __init__(self, call: int | None, depth: int, arguments: tuple[Datum, ...]) -> None:
        self.call = call  # the caller's step
        self.depth, self.arguments = depth, arguments
        self.steps = array("I")


class _Translator(Translator):
    """Each row announces its step and keeps its value, and every `alloca` is real memory."""

    def __init__(self, function: Function, machine: Machine, sites: dict[Instr, int]) -> None:
        super().__init__(function, machine)
        self._sites, self._slots = sites, set()

    def _prologue(self) -> list[str]:
        arguments = ", ".join(map(self._name, self.function.params))
        return [*super()._prologue(), f"this = begin({arguments})"]

    def _as_step(self, instr: Instr, statements: list[str]) -> list[str]:
        kept = [] if instr.type is VOID else [f"values[at] = {self._name(instr)}"]
        return [f"at = step({self._sites[instr]}, this)", *statements, *kept]

    def _statements(self, instr: Instr) -> list[str]:
        return self._as_step(instr, super()._statements(instr))

    def _terminator(self, instr: Instr) -> list[str]:
        return self._as_step(instr, super()._terminator(instr))

    def _landing(self, instr: Instr) -> list[str]:
        return self._as_step(instr, super()._landing(instr))


class _Console(Console):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self.sites: Sequence[int] = ()
        self.printed = [(0, 0, 0)]  # a step, and the lengths of both streams from then on

    def write(self, data: bytes, to_stderr: bool = False) -> int:
        super().write(data, to_stderr)
        if self.printed[-1][0] == len(self.sites):
            self.printed.pop()
        streams = self._transcript.stdout, self._transcript.stderr
        self.printed.append((len(self.sites), len(streams[0]), len(streams[1])))
        return len(data)


class InterpretedReplay(Machine):
    """`sites` are the instructions that count as steps: all of some functions'."""

    memory_type = RecordedMemory
    _memory: RecordedMemory
    _console: _Console

    def __init__(self, module: Module, sites: Sequence[Instr], transcript: Transcript) -> None:
        super().__init__(module, _Console(transcript), DEFAULT_RUN, transcript.limits, None)
        self.memory, self.transcript = self._memory, transcript
        self.sites = self._console.sites = self.memory.sites
        self.values: list[Datum] = []  # that each step gave
        self.activations: list[Activation] = []  # that took each step
        self.summaries: list[Summary] = []
        self._instrs, self._depths = sites, array("I")
        self._numbers = {instr: number for number, instr in enumerate(sites)}
        self._names |= {"begin": self._begin, "step": self._step, "values": self.values}

    def record(self) -> None:
        self.result = run_machine(self, self.transcript).result
        self.length = len(self.sites)
        self.memory.finish()
        self.symbols = {symbol.name: address for symbol, address in self._addresses.items()}
        self._depths.extend(each.depth for each in self.activations)
        for sites, depths in map(self.tape, range(-(-self.length // SEGMENT))):
            self.summaries.append(Summary(Counter(sites), min(depths), max(depths)))

    def interrupt(self) -> None:
        """The interpreter watches the clock itself."""

    def tape(self, segment: int) -> Tape:
        steps = slice(segment * SEGMENT, (segment + 1) * SEGMENT)
        return Tape(self.sites[steps], self._depths[steps])

    def printed(self, step: int) -> tuple[int, int]:
        """The bytes of standard output and error before a step."""
        printed = self._console.printed
        return printed[bisect_right(printed, step, key=lambda each: each[0]) - 1][1:]

    def _translator(self, function: Function) -> Translator:
        if function.blocks[0].instrs[0] in self._numbers:
            return _Translator(function, self, self._numbers)
        return super()._translator(function)

    def _begin(self, *arguments: Datum) -> Activation:
        """The last step is the call, unless a library is calling back a second time."""
        call = len(self.sites) - 1 if self.sites else None
        if call is not None and self._instrs[self.sites[call]].op is Op.RET:
            call = self.activations[call].call
        return Activation(call, 0 if call is None else self.activations[call].depth + 1, arguments)

    def _step(self, site: int, activation: Activation) -> int:
        step = len(self.values)
        if step == MOST_STEPS:
            raise LimitError(step_limit_message(MOST_STEPS, "IR"))
        self.sites.append(site)
        self.values.append(None)
        self.activations.append(activation)
        activation.steps.append(step)
        return step

    def _refuse_missing(self) -> None:
        """The run can be followed until it uses what the interpreter lacks."""
        self._builtins |= {name: partial(_lacks, name) for name in self._missing}
        lacking = {
            self._memory.starting_at(address): symbol.name
            for symbol, address in self._addresses.items()
            if symbol.name in self._missing
        }
        locate = self._memory.locate

        def guarded(address: int, size: int, verb: str) -> tuple[Allocation, int]:
            if name := lacking.get(self._memory.around(address)):
                _lacks(name)
            return locate(address, size, verb)

        if lacking:
            self._memory.locate = guarded  # type: ignore[method-assign]


def _lacks(name: str, *_: object) -> NoReturn:
    raise LimitError(
        f"the program uses `{name}`, which the interpreter of IR lacks: the stage `asm` has the"
        " whole C and C++ libraries"
    )
