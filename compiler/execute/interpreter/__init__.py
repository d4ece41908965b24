"""The IR interpreter. It is slow, reports undefined behaviour, and is the reference engine."""

import sys
import traceback
from typing import NamedTuple

from compiler.execute.interpreter.console import Console
from compiler.execute.interpreter.machine import Machine
from compiler.execute.interpreter.stops import (
    ExitError,
    FaultError,
    LimitError,
    StopError,
    UndefinedError,
)
from compiler.execute.interpreter.translate import LEAST_FRAME_BYTES
from compiler.execute.result import FAULT_STATUS, RunResult
from compiler.execute.supervisor import Streams, Transcript
from compiler.ir.nodes import Instr, Module
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import DEFAULT_RUN, RunOptions

UNWRITTEN = "a read of memory that was never written"


class Misbehaviour(NamedTuple):
    message: str
    line: int | None


class Observation(NamedTuple):
    result: RunResult
    steps: int
    undefined: Misbehaviour | None  # the program's first undefined behaviour


def interpret(
    module: Module,
    stdin: bytes | Streams = b"",
    limits: Limits = DEFAULT_LIMITS,
    options: RunOptions = DEFAULT_RUN,
) -> RunResult:
    return observe(module, stdin, limits, options=options).result


def observe(
    module: Module,
    stdin: bytes | Streams,
    limits: Limits,
    max_steps: int | None = None,
    options: RunOptions = DEFAULT_RUN,
) -> Observation:
    """Unwritten memory reads as zero and is only noted: optimised code may load it harmlessly."""
    transcript = Transcript(stdin, limits)
    return run_machine(Machine(module, Console(transcript), options, limits, max_steps), transcript)


def run_machine(machine: Machine, transcript: Transcript) -> Observation:
    result = RunResult(outcome="exit", exit_code=FAULT_STATUS, engine="interp")
    undefined = None
    try:
        result.exit_code = _run(machine, transcript.limits) & 0xFF
    except StopError as stop:
        result.outcome = "limit" if isinstance(stop, LimitError) else "fault"
        result.line = stop.line or _line_of_stop(machine, stop)
        result.message = f"line {result.line}: {stop}" if result.line else str(stop)
        if isinstance(stop, FaultError):
            transcript.output(2, f"fault: {result.message}\n".encode())
        if isinstance(stop, UndefinedError):
            undefined = Misbehaviour(str(stop), result.line)
    if machine.first_unwritten_read:
        undefined = Misbehaviour(UNWRITTEN, _line(machine.first_unwritten_read))
        result.notices = [f"line {undefined.line}: {UNWRITTEN}" if undefined.line else UNWRITTEN]
    result.set_output(bytes(transcript.stdout), bytes(transcript.stderr))
    return Observation(result, machine.steps, undefined)


def _run(machine: Machine, limits: Limits) -> int:
    """The machine counts the stack itself, so Python must allow as many frames as may fit."""
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(depth + limits.stack_bytes // LEAST_FRAME_BYTES)
    try:
        return machine.run_main()
    except ExitError as exit_:
        return exit_.status
    except ZeroDivisionError as error:
        raise UndefinedError("division by zero").with_traceback(error.__traceback__) from None
    except MemoryError:
        raise LimitError("the interpreter ran out of memory") from None
    finally:
        sys.setrecursionlimit(depth)


def _line(instr: Instr | None) -> int | None:
    return instr.span.line if instr and instr.span else None


def _line_of_stop(machine: Machine, stop: Exception) -> int | None:
    return _line(machine.instr_running(reversed(list(traceback.walk_tb(stop.__traceback__)))))
