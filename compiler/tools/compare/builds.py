"""The builds of a program whose calls are followed, and what its IR says about each function."""

from collections import Counter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from compiler import pipeline
from compiler.compilation import Compilation, compile
from compiler.driver.context import Context
from compiler.execute.result import RunResult
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Module
from compiler.ir.ops import Op
from compiler.ir.types import I8, VOID, Type
from compiler.ir.values import const
from compiler.link.executable import Executable
from compiler.runtime.linking import link_program
from compiler.support.diagnostics import CannotRunError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import DEFAULT_OPTIONS, LanguageName, Options, TargetName
from compiler.targets import TARGETS
from compiler.tools.compare.regions import Footprint, footprints

UNWRITTEN = 0xA5  # fills the reference's variables, so that what it never wrote can be told
_LARGEST_FILLED = 1 << 16


class Program(Struct, frozen=True):
    source: str
    language: LanguageName | None = None
    options: Options = DEFAULT_OPTIONS

    def compile(self, limits: Limits = DEFAULT_LIMITS) -> Compilation:
        return compile(
            self.source, self.options, language=self.language, limits=limits, llvm_passes=False
        )


class Parameter(NamedTuple):
    name: str
    type: Type
    used: bool
    is_result: bool  # the address at which to leave a large result


class Signature(NamedTuple):
    parameters: list[Parameter]
    result: Type  # void if no caller uses it
    footprint: Footprint
    callees: Counter[str]  # how many places in it call each

    @property
    def is_pure(self) -> bool:
        """If so, an optimiser may move a call of it, or do without one."""
        return not (self.footprint.prints or self.footprint.writes)


UNKNOWN = Signature([], VOID, Footprint([], prints=True, writes=True), Counter())


class Build(NamedTuple):
    executable: Executable
    stage: str  # of the program as it was given: the one that makes the same calls as this build
    signatures: dict[str, Signature]  # none without IR
    declared: dict[str, int]  # how many parameters each function from outside has


def can_follow(target: TargetName) -> bool:
    return TARGETS[target].own_back_end


def as_given(compilation: Compilation, result: RunResult) -> Build | None:
    if not can_follow(compilation.options.target):
        return None
    executable = compilation.executable()
    if result.outcome != "fault":  # checking the convention again would only take time
        executable = replace(executable, convention=None)
    return Build(executable, compilation.trace.manifest.stages[-1].key, {}, {})


def unoptimised(
    program: Program, given: Compilation, target: TargetName, fill: bool
) -> Build | None:
    """A build that makes every call of the source, none as a jump. None if it has no IR of ours."""
    manifest, limits = given.trace.manifest, given.limits
    stages = [stage.key for stage in manifest.stages if stage.form == "ir"]
    if not stages:
        return None
    kept = {name: getattr(given.options, name) for name in ("edition", "unchecked", "cflags")}
    options = replace(DEFAULT_OPTIONS, target=target, opt=0, passes=("mem2reg",), **kept)
    built = compile(
        program.source, options, language=manifest.language, limits=limits, trace=False, lower=False
    )
    if not built.ok or built.trace.manifest.lane != "own" or not (module := built.module):
        return None
    if module.layout.pointer_bytes != TARGETS[built.options.target].pointer_bytes:
        return None
    signatures = _signatures(module)
    declared = {f.name: len(f.signature.params) for f in module.functions.values() if not f.blocks}
    for function in module.definitions() if fill else ():
        _fill_variables(function)
    code = pipeline.generate(module, Context(built.options, limits))
    try:
        executable = link_program(code)
    except CannotRunError:  # code that the optimiser deleted may use what nothing defines
        needed = set(given.code.undefined() if given.code else ())
        code.weak = [*code.weak, *(name for name in code.undefined() if name not in needed)]
        executable = link_program(code)
    return Build(executable, stages[0], signatures, declared)


def _signatures(module: Module) -> dict[str, Signature]:
    touched, definitions = footprints(module), module.definitions()
    calls = [call for function in definitions for call in function.calls()]
    ignored = {call.callee for call in calls} - {call.callee for call in calls if call.users}
    return {
        function.name: Signature(
            [
                Parameter(p.variable or p.name or p.ref, p.type, bool(p.users), bool(p.attrs.sret))
                for p in function.params
            ],
            VOID if function in ignored else function.signature.result,
            touched[function.name],
            Counter(c.callee.name for c in function.calls() if c.callee and c.callee.blocks),
        )
        for function in definitions
    }


def _fill_variables(function: Function) -> None:
    instrs, layout = function.entry.instrs, function.module.layout
    first = next(instr for instr in instrs if instr.op is not Op.ALLOCA)
    for variable in instrs[: instrs.index(first)]:
        size = layout.size(variable.element)
        if not variable.args and 0 < size <= _LARGEST_FILLED:
            Builder.before(first).memset(variable, const(I8, UNWRITTEN), size)
