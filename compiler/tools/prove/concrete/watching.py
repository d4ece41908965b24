"""Follows a run instruction by instruction, for its rows' values and any rule that it breaks."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, partial
from types import FrameType
from typing import Any, NamedTuple

from compiler.execute.interpreter.values import Datum
from compiler.ir.arith import bits_of
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.types import I1, VOID, Type, member_type
from compiler.ir.values import Constant, Value
from compiler.tools.prove.concrete.facts import FactChecker
from compiler.tools.prove.concrete.runs import Run
from compiler.tools.prove.concrete.spelling import spell
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.operations import defined_if, leaves, specified_if

GOES_TO = "goes to"  # the value of a branch
_PARTIAL = frozenset(
    {Op.SHL, Op.LSHR, Op.ASHR, Op.SDIV, Op.SREM, Op.FPTOSI, Op.FPTOUI}
    | {Op.EXTRACTELEMENT, Op.INSERTELEMENT}
)


class Note(NamedTuple):
    row: Local
    text: str
    written: int  # how much output there was, and how many outside calls, once it had run


class Watcher:
    """The interpreter makes a line of Python for each instruction, which `settrace` can see."""

    def __init__(self, run: Run, function: Function) -> None:
        self.notes: list[Note] = []  # of the first call of the function
        self.is_in_doubt = False  # whether it did what the passes assume that no program does
        self.last: Instr | None = None
        self.facts = FactChecker(run) if states_facts(function.module) else None
        self._run, self._function = run, function
        self._frame: FrameType | None = None
        self._seen: set[tuple[Instr, tuple[Datum, ...]]] = set()
        self._needs_checking = cache(_needs_checking)
        sys.settrace(self._on_call)
        try:
            run.go()
        finally:
            sys.settrace(None)
        self.is_in_doubt |= bool(self.facts and self.facts.is_in_doubt)

    def _on_call(self, frame: FrameType, *_: object) -> Callable[..., Any] | None:
        name = frame.f_code.co_filename
        if name != frame.f_code.co_name:
            return None
        if self._frame is None and name == self._run.callable_name(self._function):
            self._frame = frame
            self._note_all(list(self._function.params), frame)
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, _: object) -> Callable[..., Any]:
        instr = self._run.instr_running([(frame, frame.f_lineno)]) if event == "line" else None
        if instr and self._needs_checking(instr) and not self._keeps_the_rules(instr, frame):
            self.is_in_doubt = True
        if instr and self.facts:
            self.facts.check(instr, partial(self._value, frame=frame))
        if frame is self._frame and instr and instr is not self.last:
            self._step(instr, frame)
        return self._on_line

    def _step(self, instr: Instr, frame: FrameType) -> None:
        previous, block = self.last, instr.block
        is_entering = not previous or previous.op.is_terminator
        first = block.instrs[len(block.phis())]
        if is_entering and instr is not first:
            return  # the interpreter checks its limits, in the name of the block's last row
        if previous and previous.op.is_terminator and previous.args:
            self._note(previous, f"{GOES_TO} {block.ref}")
        elif previous and previous.type is not VOID and previous.op is not Op.ALLOCA:
            self._note_all([previous], frame)
        if is_entering:
            self._note_all(list(block.phis()), frame)
        shown = instr.args[1:] if instr.op is Op.CALL else instr.args[:1]
        if instr.type is VOID and instr.op in (Op.STORE, Op.CALL, Op.RET) and shown:
            values = (spell(arg.type, self._value(arg, frame), self._run) for arg in shown)
            self._note(instr, ", ".join(values))
        self.last = instr

    def _note_all(self, rows: list[Local], frame: FrameType) -> None:
        for row in rows:
            self._note(row, spell(row.type, self._value(row, frame), self._run))

    def _note(self, row: Local, text: str) -> None:
        transcript = self._run.transcript
        written = len(transcript.stdout) + len(transcript.stderr) + len(self._run.calls)
        self.notes.append(Note(row, text, written))

    def _value(self, value: Value, frame: FrameType) -> Datum:
        if isinstance(value, Constant):
            return self._run.constant(value)
        assert isinstance(value, Local)
        return frame.f_locals.get(f"v{value.id}") or 0

    def _keeps_the_rules(self, instr: Instr, frame: FrameType) -> bool:
        run = self._run
        if instr.intrinsic == "memcpy":
            target, source, length = (self._value(arg, frame) for arg in instr.args[1:4])
            return bool(target == source or abs(target - source) >= length)
        if instr.op not in (Op.LOAD, Op.STORE):
            args = instr.args[1:] if instr.op is Op.CALL else instr.args
            values = tuple(self._value(arg, frame) for arg in args)
            key = (instr, values[1:] if instr.op in (Op.SHL, Op.LSHR, Op.ASHR) else values)
            if key in self._seen:
                return True
            self._seen.add(key)
            operands = [self._terms(arg.type, v) for arg, v in zip(args, values, strict=True)]
            specified = specified_if(instr, operands, run.layout) or t.TRUE
            return t.and_(defined_if(instr, operands), *leaves(specified)) is t.TRUE
        address = self._value(instr.args[-1], frame) if instr.type is I1 else 0
        found = run.objects.get(address >> space.page_shift)
        return not found or found.data[address - found.base :][:1] < b"\2"

    def _terms(self, type_: Type, value: Datum) -> Datum:
        if isinstance(value, tuple):
            return tuple(self._terms(member_type(type_, at), v) for at, v in enumerate(value))
        return t.const(value, bits_of(type_, self._run.layout))


def states_facts(module: Module) -> bool:
    return any(instr.fact for function in module.definitions() for instr in function.instrs())


def _needs_checking(instr: Instr) -> bool:
    if instr.op in (Op.LOAD, Op.STORE):
        return instr.type is I1
    return instr.op in _PARTIAL or instr.intrinsic in ("memcpy", "minnum", "maxnum")
