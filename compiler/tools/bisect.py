"""Finds the pass that broke a program: the first whose result is invalid or behaves differently."""

from bisect import bisect_left
from itertools import zip_longest
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from compiler.compilation import Compilation, compile, resume
from compiler.execute.interpreter import observe
from compiler.execute.result import RunResult
from compiler.frontend.dump.modules import InvalidStageError, ir_stages, why_not_whole
from compiler.frontend.llvm_ir import parse_ir
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.ir.nodes import Module
from compiler.support.diagnostics import CannotRunError, SourceError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import DEFAULT_OPTIONS, LanguageName, Options, RunOptions
from compiler.targets import TARGETS
from compiler.tools.logs.bisecting import line_that_uses_poison
from compiler.trace.manifest import Stage, Trace
from compiler.trace.rows import module_text

_CHECKED_STEPS = 20_000_000  # how far `interp` follows the program in search of its own faults
_QUICK_STEPS = 100_000  # up to here every stage is tried in turn; beyond, by binary search
_SIMULATED_SECONDS = 30.0  # a pass may have made a loop endless
_MOST_SUSPECTS = 12


class Verdict(Struct, kw_only=True):
    """`culprit` is "nothing", "program" (its own fault, at `line`) or "stage" (see `stage`)."""

    culprit: Literal["nothing", "program", "stage"]
    message: str
    stage: str | None = None
    against: str | None = None  # the stage before it
    function: str | None = None
    ids: tuple[int, ...] = ()
    line: int | None = None


def bisect(
    source: str | bytes,
    options: Options = DEFAULT_OPTIONS,
    stdin: bytes = b"",
    *,
    language: LanguageName | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Verdict:
    """Raises SourceError if the program does not compile."""
    options = replace(options, verify=True)
    compilation = compile(source, options, language=language, limits=limits, llvm_passes=False)
    if not compilation.failure:
        compilation.check()
    trace, failure = compilation.trace, compilation.failure
    if trace.manifest.lane == "llvm" and not failure:
        ours = compile(
            source,
            Options(
                target=options.target, opt=0, cflags=options.cflags, unchecked=options.unchecked
            ),
            language=language,
            limits=limits,
            trace=False,
            lower=False,
        )
        return _own_fault(ours, stdin, limits) or _search_llvm(compilation, stdin, limits)
    search = (_LogSearch if trace.manifest.lane == "dump" else _Search)(compilation, stdin, limits)
    note = ""
    try:
        if verdict := search.run():
            return verdict
    except CannotRunError as error:
        note = f"; nothing was run, since {error}"
    if failure is None:
        same = note or " and gives the same output and status"
        return Verdict(culprit="nothing", message=f"every stage verifies{same}")
    return Verdict(
        culprit="stage",
        message=f"`{failure.stage}` fails: {failure.message}",
        stage=failure.stage,
        against=_key_before(trace, failure.stage),
        function=failure.function or None,
        ids=failure.ids,
    )


def _key_before(trace: Trace, key: str) -> str | None:
    keys = [stage.key for stage in trace.manifest.stages]
    earlier = keys[: keys.index(key)] if key in keys else keys
    return earlier[-1] if earlier else None


def _difference(expected: RunResult, found: RunResult) -> str | None:
    if found.outcome != expected.outcome:
        return f"the run ends differently ({found.message or f'status {found.exit_code}'})"
    pairs = zip_longest(expected.stdout.split("\n"), found.stdout.split("\n"))
    for number, (wanted, got) in enumerate(pairs, 1):
        if wanted != got:
            was, now = (f"`{line[:80]}`" if line else "nothing" for line in (wanted, got))
            return f"line {number} of the output is {now} instead of {was}"
    if found.exit_code != expected.exit_code:
        return f"the status is {found.exit_code} instead of {expected.exit_code}"
    return None


def _depends_on_the_clock(what: str) -> Verdict:
    message = f"{what} behaves differently, but it reads the clock, so no stage can be blamed"
    return Verdict(culprit="nothing", message=message)


def _program_at_fault(what: str, line: int | None) -> Verdict:
    message = f"the program itself is at fault: {what}" + f" at line {line}" * bool(line)
    return Verdict(culprit="program", message=message, line=line)


def _own_fault(ours: Compilation, stdin: bytes, limits: Limits) -> Verdict | None:
    """Our interpreter finds what LLVM's passes would only exploit, if it can run the program."""
    if not ours.ok or ours.trace.manifest.lane != "own" or not ours.module:
        return None
    try:
        *_, undefined = observe(ours.module, stdin, limits, _CHECKED_STEPS)
    except CannotRunError:
        return None
    return _program_at_fault(undefined.message, undefined.line) if undefined else None


def _search_llvm(compilation: Compilation, stdin: bytes, limits: Limits) -> Verdict:
    """A binary search, each stage going through LLVM's code generator. Raises CannotRunError."""
    trace = compilation.trace
    limits = compilation.limits = replace(
        limits, run_seconds=limits.run_seconds or _SIMULATED_SECONDS
    )
    how = RunOptions(engine="native" if trace.manifest.refusals.keys() == {"sim"} else "sim")
    found = compilation.run(stdin, how)
    first, *later = trace.manifest.successive_programs
    expected = resume(trace, first.key, limits=limits, trace=False).run(stdin, how)
    if expected.outcome == "limit":
        raise CannotRunError(f"even unoptimised, {expected.message}")
    if not (difference := _difference(expected, found)):
        message = "LLVM's result gives the same output and status as the unoptimised program"
        return Verdict(culprit="nothing", message=message)
    if expected.read_clock:
        return _depends_on_the_clock("the optimised program")
    good, culprit = first, trace.manifest.stage("asm")
    while later:
        stage = later[middle := len(later) // 2]
        try:
            result = resume(trace, stage.key, limits=limits, trace=False).run(stdin, how)
        except CannotRunError:  # it is not a whole program, so a later stage answers for it
            del later[middle]
            continue
        if differs := _difference(expected, result):
            culprit, difference, later = stage, differs, later[:middle]
        else:
            good, later = stage, later[middle + 1 :]
    changed = [name for name in culprit.changed if name in culprit.functions]
    return Verdict(
        culprit="stage",
        message=f"after `{culprit.key}`, {difference}; the usual cause is undefined behaviour in"
        " the program, such as signed overflow, which LLVM assumes never to happen",
        stage=culprit.key,
        against=good.key,
        function=changed[0] if len(changed) == 1 else None,
    )


class _Search:
    """Compares each IR stage's run with the first's: on `interp`, or if too long on `sim`."""

    def __init__(self, compilation: Compilation, stdin: bytes, limits: Limits) -> None:
        self.compilation = compilation
        self.trace = compilation.trace
        self.stdin = stdin
        self.limits = replace(limits, run_seconds=limits.run_seconds or _SIMULATED_SECONDS)
        broken = compilation.failure.stage if compilation.failure else None
        self.stages = [
            stage
            for stage in self.trace.manifest.stages
            if stage.form == "ir" and stage.changed and stage.key != broken
        ]

    def run(self) -> Verdict | None:
        if not self.stages:
            return None
        first, *later = self.stages
        module = restore_module(self.trace, first.key)
        self.expected, self.steps, undefined = observe(
            module, self.stdin, self.limits, _CHECKED_STEPS
        )
        if undefined:
            return _program_at_fault(undefined.message, undefined.line)
        self.simulated = self.expected.outcome == "limit"
        if self.simulated:
            self.expected = self._run_stage(first)
        if self.expected.outcome == "limit":
            raise CannotRunError(f"even unoptimised, {self.expected.message}")
        if culprit := self._first_different(later):
            if self.expected.read_clock:
                return _depends_on_the_clock(f"the program after `{culprit.key}`")
            return self._blame(culprit)
        return self._check_machine_code()

    def _first_different(self, stages: list[Stage]) -> Stage | None:
        def differs(stage: Stage) -> bool:
            return _difference(self.expected, self._run_stage(stage)) is not None

        if self.steps <= _QUICK_STEPS:
            return next(filter(differs, stages), None)
        if not stages or not differs(stages[-1]):
            return None
        return stages[bisect_left(stages, True, hi=len(stages) - 1, key=differs)]

    def _run_stage(self, stage: Stage) -> RunResult:
        if self.simulated:
            return resume(self.trace, stage.key, limits=self.limits, trace=False).run(self.stdin)
        return self._interpret(restore_module(self.trace, stage.key))

    def _interpret(self, module: Module) -> RunResult:
        # Legalising a vector or a wide division multiplies the steps.
        return observe(module, self.stdin, self.limits, 200 * self.steps + _QUICK_STEPS).result

    def _blame(self, stage: Stage) -> Verdict:
        against = _key_before(self.trace, stage.key)
        assert against
        return Verdict(
            culprit="stage",
            message=f"after `{stage.key}`, {_difference(self.expected, self._run_stage(stage))}",
            stage=stage.key,
            against=against,
            function=self._miscompiled_function(stage, against),
        )

    def _miscompiled_function(self, stage: Stage, against: str) -> str | None:
        """The first whose new version, put alone among the old ones, changes the behaviour."""
        suspects = [name for name in stage.changed if name in stage.functions]
        if len(suspects) > 1 and not self.simulated:
            old = {listing.name: listing for listing in self.trace.listings(against)}
            for new in self.trace.listings(stage.key):
                if new.name not in suspects[:_MOST_SUSPECTS]:
                    continue
                text = module_text(self.trace.preamble(stage.key), (old | {new.name: new}).values())
                try:
                    if _difference(self.expected, self._interpret(parse_ir(text))):
                        return new.name
                except (SourceError, CannotRunError):
                    break  # the pass changed how the functions fit together
        return suspects[0] if suspects else None

    def _check_machine_code(self) -> Verdict | None:
        """The back end's stages cannot be run singly, so a fault there is blamed on the first."""
        module, target = self.compilation.module, TARGETS[self.compilation.options.target]
        is_foreign = module and module.layout.pointer_bytes != target.pointer_bytes
        if self.compilation.failure or is_foreign:
            return None
        self.compilation.limits = self.limits
        found = self.compilation.run(self.stdin)
        if not (difference := _difference(self.expected, found)):
            return None
        if found.read_clock:
            return _depends_on_the_clock("the machine code")
        key = next(
            stage.key for stage in self.trace.manifest.stages if stage.form in ("machine", "asm")
        )
        message = f"every IR stage is right, but in the machine code {difference}"
        return Verdict(
            culprit="stage", message=message, stage=key, against=_key_before(self.trace, key)
        )


class _LogSearch(_Search):
    """Of another compiler's passes, whose IR may be invalid and may have poison."""

    def __init__(self, compilation: Compilation, stdin: bytes, limits: Limits) -> None:
        super().__init__(compilation, stdin, limits)
        stages = ir_stages(self.trace.manifest)
        if reason := why_not_whole(stages):
            raise CannotRunError(reason)
        self.stages, self._invalid = [], None
        for earlier, stage in zip([None, *stages], stages, strict=False):
            try:
                restore_module(self.trace, stage.key)
            except InvalidStageError as error:
                self._invalid = Verdict(
                    culprit="stage",
                    message=str(error),
                    stage=stage.key,
                    against=earlier.key if earlier else None,
                    function=error.function or next(iter(stage.changed), None),
                )
                break
            if not earlier or stage.changed or stage.preamble != earlier.preamble:
                self.stages.append(stage)

    def run(self) -> Verdict | None:
        try:
            return super().run() or self._invalid
        except CannotRunError:
            if self._invalid:
                return self._invalid
            raise

    def _run_stage(self, stage: Stage) -> RunResult:
        try:
            return super()._run_stage(stage)
        except CannotRunError as error:
            if stage is self.stages[0]:
                raise
            raise CannotRunError(f"after `{stage.key}`, {error}") from None

    def _blame(self, stage: Stage) -> Verdict:
        """A pass may change a run that uses poison, so the fault may be an earlier one."""

        def line_in(each: Stage) -> int:
            steps = min(200 * self.steps + _QUICK_STEPS, 10 * _CHECKED_STEPS)
            return line_that_uses_poison(self.trace, each.key, self.stdin, self.limits, steps)

        earlier = self.stages[: self.stages.index(stage)]
        if not line_in(earlier[-1]):
            return super()._blame(stage)
        first = next(filter(line_in, earlier))
        line = line_in(first)
        what = f"the run uses poison or `undef` at line {line}, so `{stage.key}` may change it"
        if first is self.stages[0]:
            message = f"the program itself is at fault: {what}"
            return Verdict(culprit="program", message=message, line=line)
        return Verdict(
            culprit="stage",
            message=f"after `{first.key}`, {what}",
            stage=first.key,
            against=_key_before(self.trace, first.key),
            function=next((name for name in first.changed if name in first.functions), None),
        )

    def _check_machine_code(self) -> Verdict | None:
        return None
