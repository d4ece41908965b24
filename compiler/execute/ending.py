"""How a run ended, in plain words. All engines describe a fault in the same terms."""

from typing import Literal

from msgspec import Struct

from compiler.execute.result import FAULT_STATUS, GcFigures, Outcome, RunResult
from compiler.execute.supervisor import LimitName, Transcript
from compiler.ir.arith import signed
from compiler.link.executable import Executable
from compiler.link.host import Host
from compiler.link.objects import CodeRow
from compiler.support.limits import MIB, Limits
from compiler.support.options import Engine
from compiler.targets import TARGETS

_NULL_BYTES = 1 << 16  # an address this low is a null pointer plus a field's offset
_GUARD_BYTES = MIB

Cause = Literal["memory", "protection", "division", "trap", "syscall", "stopped", "killed"]


class Fault(Struct, kw_only=True):
    """What stopped a program that did not exit."""

    cause: Cause
    pc: int = 0
    sp: int = 0
    address: int = 0  # for "memory"
    number: int | None = None  # of the system call, or of the signal that killed it


def conclude(
    executable: Executable,
    engine: Engine,
    transcript: Transcript,
    host: Host | None,
    ending: Fault | int,
    last_call: CodeRow | None = None,
) -> RunResult:
    """`ending` is the exit status or what prevented one; `host` is None if it was lost. An ending
    outside the program's own code is put down to its `last_call`.
    """
    outcome: Outcome = "exit"
    message, line = "", 0
    if isinstance(ending, Fault):
        place, line = _place(executable, ending.pc, last_call)
        if transcript.exceeded:
            outcome, message = "limit", limit_message(transcript.exceeded, transcript.limits, place)
        else:
            outcome, message = "fault", _describe(ending, executable, host, place)
    elif transcript.exceeded and transcript.exceeded != "run_seconds":
        outcome, message = "limit", limit_message(transcript.exceeded, transcript.limits)
    elif host and host.faulted:
        start = f"fault: line {host.fault_line}: " if host.fault_line else "fault: "
        _, found, rest = transcript.stderr.decode(errors="replace").rpartition(start)
        outcome, message, line = "fault", (found + rest).rstrip("\n"), host.fault_line
        line = line or (last_call.line if last_call else 0)
    result = RunResult(
        outcome=outcome,
        exit_code=ending if isinstance(ending, int) and outcome == "exit" else FAULT_STATUS,
        engine=engine,
        message=message,
        line=line or None,
        target=executable.target,
        code_bytes=executable.code_bytes,
    )
    if host:
        result.gc = GcFigures(collections=host.collections, peak_heap_bytes=host.peak_heap_bytes)
    return result.set_output(bytes(transcript.stdout), bytes(transcript.stderr))


def _place(executable: Executable, pc: int, last_call: CodeRow | None) -> tuple[str, int]:
    """Where the code at `pc` is, in words, and the user's line."""

    def of(row: CodeRow) -> str:
        return f"`{row.function}`" + (f" at line {row.line}" if row.line else "")

    if row := executable.row_at(pc):
        return f" in {of(row)}", row.line
    text, library = executable.text, executable.library
    if not text.address <= pc < text.address + text.size:
        return "", last_call.line if last_call else 0
    place = " in the runtime"
    if library and executable.part_at(pc) == "library":
        name = library.function_at(pc)
        place = f" in the library's `{name}`" if name else " in the library"
    return (f"{place}, called from {of(last_call)}", last_call.line) if last_call else (place, 0)


def _size_text(size: int) -> str:
    return f"{size // MIB} MiB" if size and size % MIB == 0 else f"{size:,} bytes"


def limit_message(limit: LimitName, limits: Limits, place: str = "") -> str:
    if limit == "run_seconds":
        return (
            f"stopped{place}: the program was still running at the time limit of "
            f"{limits.run_seconds:g} s (run_seconds). Is there an endless loop?"
        )
    if limit == "output_bytes":
        size = _size_text(limits.output_bytes)
        return f"stopped: the program printed more than the output limit of {size} (output_bytes)"
    return f"the input is longer than the limit of {_size_text(limits.stdin_bytes)} (stdin_bytes)"


def globals_message(global_bytes: int, limits: Limits) -> str:
    return (
        f"the program's globals take {_size_text(global_bytes)}, more than the limit of "
        f"{_size_text(limits.heap_bytes)} for heap and globals together (heap_bytes)"
    )


def overflow_message(stack_bytes: int, place: str = "") -> str:
    return (
        f"stack overflow{place}: the program used all {_size_text(stack_bytes)} of its "
        "stack (stack_bytes). Is there an endless recursion?"
    )


def _describe(fault: Fault, executable: Executable, host: Host | None, place: str) -> str:
    match fault.cause:
        case "memory" | "protection" if host and _overflowed(fault, host, executable):
            return overflow_message(host.stack_bytes, place)
        case "memory":
            return _bad_address(fault, executable, place)
        case "protection":
            return f"invalid memory access{place}: a wild pointer, or a misaligned vector"
        case "division":
            return f"division trap{place}: a zero divisor, or the least integer divided by -1"
        case "trap" if executable.convention:  # the user wrote the assembly
            return f"trap{place}: the program reached `ebreak`, `unimp`, data or its code's end"
        case "trap":
            return f"trap{place}: the program reached `unreachable`, `llvm.trap` or bad code"
        case "syscall":
            number = "" if fault.number is None else f" (number {fault.number})"
            return f"stopped{place}: the program made a system call that is not allowed{number}"
        case _:
            return f"the program was killed from outside (signal {fault.number})"


def _overflowed(fault: Fault, host: Host, executable: Executable) -> bool:
    """Whether the stack overflowed. A huge frame can take the stack pointer even below zero."""
    bottom = host.stack_top - host.stack_bytes
    sp = signed(fault.sp, TARGETS[executable.target].word_bits)
    return sp < bottom or bottom - _GUARD_BYTES <= fault.address < bottom


def _bad_address(fault: Fault, executable: Executable, place: str) -> str:
    address = fault.address
    if address == fault.pc:
        return f"invalid jump: the program called or returned to {address:#x}, which is not code"
    if address < _NULL_BYTES:
        return f"invalid memory access{place}: a null pointer (address {address:#x})"
    if executable.rodata.address <= address < executable.data.address:
        return f"invalid memory access{place}: a write to a constant or to code ({address:#x})"
    return f"invalid memory access{place}: a wild pointer (address {address:#x} is not mapped)"
