"""Breaches of the calling convention, in words. Each starts with its line."""

from enum import IntEnum
from typing import NamedTuple

from compiler.execute.result import FAULT_STATUS, RunResult
from compiler.link.executable import Executable
from compiler.link.objects import CodeRow
from compiler.targets import TARGETS

MOST_NOTICES = 50

Kind = IntEnum(
    "Kind",
    "NOT_RESTORED STACK_NOT_RESTORED WRONG_RETURN MISALIGNED READ_AFTER_CALL"
    " DECIDES_BRANCH DECIDES_ADDRESS DECIDES_OUTPUT DECIDES_STATUS ARGUMENT TOO_DEEP",
    start=0,
)
_DECIDED = {
    Kind.DECIDES_BRANCH: "this branch",
    Kind.DECIDES_ADDRESS: "this address",
    Kind.DECIDES_OUTPUT: "this system call",
    Kind.DECIDES_STATUS: "the exit status",
}
_LOADED, _UNSET_REGISTER = 1, 2  # an origin's top bits
_ORIGIN_BITS = 28


class Breach(NamedTuple):
    """Instructions are named by their index in the text segment."""

    kind: int
    at: int
    register: int
    other: int  # an instruction that had a part in it: a call, or a register's first write
    origin: int  # of an undefined value
    is_fault: int
    amount: int


def add_breaches(result: RunResult, breaches: list[Breach], executable: Executable) -> None:
    words = _Words(executable)
    notices = [words.sentence(breach) for breach in breaches if not breach.is_fault]
    if len(notices) == MOST_NOTICES:
        notices.append(
            f"Only the first {MOST_NOTICES} breaches of the calling convention are shown."
        )
    result.notices += dict.fromkeys(notices)
    if fault := next((breach for breach in breaches if breach.is_fault), None):
        result.outcome, result.exit_code = "fault", FAULT_STATUS
        result.message, result.line = words.sentence(fault), words.row(fault.at).line


class _Words:
    def __init__(self, executable: Executable) -> None:
        self._executable, target = executable, TARGETS[executable.target]
        self._registers = target.general.registers + target.floating.registers

    def row(self, index: int) -> CodeRow:
        address = self._executable.text.address + 4 * index
        return self._executable.row_at(address) or CodeRow(address, 4, "", 0)

    def sentence(self, breach: Breach) -> str:
        return f"line {self.row(breach.at).line}: {self._what(breach)}."

    def _what(self, breach: Breach) -> str:
        function, register = (
            f"`{self.row(breach.at).function}`",
            f"`{self._registers[breach.register]}`",
        )
        other, amount = self.row(breach.other).line, breach.amount
        match breach.kind:
            case Kind.NOT_RESTORED:
                return (
                    f"{function} returns without restoring the callee-saved register {register},"
                    f" which it changed at line {other}"
                )
            case Kind.STACK_NOT_RESTORED:
                side = f"{abs(amount)} bytes {'above' if amount > 0 else 'below'}"
                return f"{function} returns without restoring `sp`: it is {side} its value on entry"
            case Kind.WRONG_RETURN:
                why = (
                    f"it did not restore `ra`, which the call at line {other} overwrote"
                    if amount
                    else "`ra` does not have the value that it had on entry"
                )
                return f"{function} returns to the wrong place: {why}"
            case Kind.MISALIGNED:
                return (
                    f"the stack is misaligned at this call: `sp` is {amount} past a multiple of 16"
                )
            case Kind.READ_AFTER_CALL:
                return (
                    f"{function} reads the caller-saved register {register} after the call at line"
                    f" {other}, which need not preserve it"
                )
            case Kind.TOO_DEEP:
                return "calls nest so deep here that the calling convention was checked no further"
            case Kind.ARGUMENT:
                return f"this call's argument {register} {self._undefined(breach)}"
            case _:
                decided = _DECIDED[Kind(breach.kind)]
                return f"{register} decides {decided}, but {self._undefined(breach)}"

    def _undefined(self, breach: Breach) -> str:
        source, rest = divmod(breach.origin, 1 << _ORIGIN_BITS)
        if source == _LOADED:
            return f"comes from memory that was never written, loaded at line {self.row(rest).line}"
        if source == _UNSET_REGISTER and rest == breach.register:
            return "was never written"
        if source == _UNSET_REGISTER:
            return f"comes from `{self._registers[rest]}`, which was never written"
        if source:
            return f"was never written after the call at line {self.row(breach.other).line}"
        return "points to memory that was never written"
