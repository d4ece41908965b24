"""The way in: questions about one program's runs, at any of its stages."""

from collections.abc import Callable
from typing import TypeVar

from compiler.link.executable import Executable
from compiler.support.diagnostics import CannotRunError, SourceError, UsageError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.tools.debug.ir_run import IrRun
from compiler.tools.debug.machine_run import MachineRun
from compiler.tools.debug.replayer import GoneError, Replayer
from compiler.tools.debug.run import Run
from compiler.tools.debug.states import Answer, Question, SamePlace
from compiler.tools.debug.variables import Variables, find_variables
from compiler.trace.manifest import Manifest, Trace

_T = TypeVar("_T")

_KEPT_RUNS = 2  # a change of stage needs both
_KEPT_STAGES = 4


def runnable_stage(manifest: Manifest, key: str) -> str:
    """The first IR stands in for tokens and trees, and the assembly for other machine code."""
    stage = manifest.stage(key)
    forms = ("asm",) if stage.form in ("machine", "asm") else ("ir", "asm")
    # The first assembly is the program's; one with the runtime's after it may follow.
    later = manifest.stages[0 if stage.form == "asm" else manifest.stages.index(stage) :]
    if found := next((each.key for each in later if each.form in forms), None):
        return found
    raise CannotRunError(f"`{key}` cannot run, and the compilation made nothing later that can")


class Debugger:
    """`link` gives the executable of the trace's assembly. Leaving `with` ends the children."""

    def __init__(
        self,
        source: str,
        trace: Trace,
        link: Callable[[], Executable],
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._source, self._trace, self._link, self._limits = source, trace, link, limits
        self._stages: dict[str, tuple[Run, Variables]] = {}
        self._stand_ins: dict[str, str] = {}  # why the assembly runs in place of a stage of IR
        self._replayers: dict[tuple[str, str], Replayer] = {}  # the last used is the last

    def __enter__(self) -> "Debugger":
        return self

    def __exit__(self, *_: object) -> None:
        while self._replayers:
            self._replayers.popitem()[1].close()

    def ask(self, question: Question) -> Answer:
        stdin, move, place = question.stdin, question.move, None
        if (size := len(stdin.encode())) > (limit := self._limits.stdin_bytes):
            raise UsageError(f"the input has {size} bytes, over the input limit of {limit} bytes")
        key = self._prepare(question.stage)
        if isinstance(move, SamePlace) and (other := self._prepare(move.stage)) != key:
            place = self._with_replayer(other, stdin, lambda it: it.locate(question.step))
        answer = self._with_replayer(key, stdin, lambda it: it.ask(question, place))
        stand_in = self._stand_ins.get(runnable_stage(self._trace.manifest, question.stage), "")
        answer.notice = answer.notice or stand_in
        return answer

    def _prepare(self, wanted: str) -> str:
        """The key of the stage that runs for this one."""
        manifest = self._trace.manifest
        key = runnable_stage(manifest, wanted)
        if key in self._stand_ins:
            return self._prepare(next(s.key for s in manifest.stages if s.form == "asm"))
        prepared = self._stages.pop(key, None)
        if prepared is None:
            try:
                run = self._new_run(key)
            except SourceError as error:
                reason = f"the interpreter cannot run `{key}`: {error.diagnostics[0].message}"
                if manifest.stage(key).form != "ir" or all(
                    s.form != "asm" for s in manifest.stages
                ):
                    raise CannotRunError(reason) from None
                self._stand_ins[key] = f"{reason}. This is the run of the machine code"
                return self._prepare(key)
            variables = find_variables(self._source, self._trace, key, self._limits)
            if variables.has_source:
                run.has_moved, run.other_line = variables.has_moved, variables.other_line
            prepared = run, variables
        self._stages[key] = prepared
        if len(self._stages) > _KEPT_STAGES:
            del self._stages[next(iter(self._stages))]
        return key

    def _new_run(self, key: str) -> Run:
        if self._trace.manifest.stage(key).form == "ir":
            return IrRun(self._trace, key)
        return MachineRun(self._trace, key, self._link())

    def _with_replayer(self, key: str, stdin: str, use: Callable[[Replayer], _T]) -> _T:
        if kept := self._replayers.pop((key, stdin), None):
            self._replayers[key, stdin] = kept
            try:
                return use(kept)
            except GoneError:  # it had been idle for too long
                self._replayers.pop((key, stdin)).close()
        if len(self._replayers) == _KEPT_RUNS:
            self._replayers.pop(next(iter(self._replayers))).close()
        new = self._replayers[key, stdin] = Replayer(
            *self._stages[key], stdin.encode(), self._limits
        )
        return use(new)
