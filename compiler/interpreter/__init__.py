"""Runs the IR itself: slowly, watching for undefined behaviour, as the other engines' reference."""

import io
import sys
import traceback
from typing import BinaryIO, NamedTuple

from compiler.execute.result import FAULT_STATUS, RunResult
from compiler.interpreter.console import Console
from compiler.interpreter.machine import Machine
from compiler.interpreter.stops import ExitError, FaultError, LimitError, UndefinedError
from compiler.ir.nodes import Instr, Module
from compiler.limits import DEFAULT_LIMITS, Limits

UNWRITTEN = "a read of memory that was never written"


class Misbehaviour(NamedTuple):
    message: str
    line: int | None


class Observation(NamedTuple):
    result: RunResult
    steps: int
    undefined: Misbehaviour | None  # the first thing that the program did which has no meaning


def interpret(
    module: Module, stdin: bytes | BinaryIO = b"", limits: Limits = DEFAULT_LIMITS
) -> RunResult:
    return observe(module, stdin, limits).result


def observe(
    module: Module, stdin: bytes | BinaryIO, limits: Limits, max_steps: int | None = None
) -> Observation:
    """Unwritten memory reads as zero and is only noted: optimised code may load it harmlessly."""
    console = Console(io.BytesIO(stdin) if isinstance(stdin, bytes) else stdin, limits.output_bytes)
    machine = Machine(module, console, limits, max_steps)
    result = RunResult(outcome="exit", exit_code=FAULT_STATUS, engine="interp")
    undefined = None
    try:
        result.exit_code = _run(machine, limits) & 0xFF
    except (FaultError, LimitError) as stop:
        result.outcome = "limit" if isinstance(stop, LimitError) else "fault"
        result.line = getattr(stop, "line", None) or _line_of_stop(machine, stop)
        result.message = f"line {result.line}: {stop}" if result.line else str(stop)
        if isinstance(stop, FaultError):
            console.stderr += f"fault: {result.message}\n".encode()
        if isinstance(stop, UndefinedError):
            undefined = Misbehaviour(str(stop), result.line)
    if machine.first_unwritten_read:
        undefined = Misbehaviour(UNWRITTEN, _line(machine.first_unwritten_read))
        result.notices = [f"line {undefined.line}: {UNWRITTEN}" if undefined.line else UNWRITTEN]
    result.set_output(bytes(console.stdout), bytes(console.stderr))
    return Observation(result, machine.steps, undefined)


def _run(machine: Machine, limits: Limits) -> int:
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(depth + limits.stack_bytes // 128)  # the machine counts the stack itself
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
