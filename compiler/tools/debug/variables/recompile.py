"""Compiles a program again, up to one stage, and watches what becomes of its variables."""

import sys
from collections.abc import Callable
from contextlib import suppress

from compiler import pipeline
from compiler.driver.context import Context
from compiler.driver.stages import StopRequestedError
from compiler.frontend.languages import language_named
from compiler.frontend.variables import Declarations
from compiler.ir.layout import Layout
from compiler.support.diagnostics import UnsupportedError
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.source import clean_source
from compiler.tools.debug.variables.describe import Locate, Located, Variables
from compiler.tools.debug.variables.history import History
from compiler.tools.debug.variables.llvm_back_end import watch_code_generator
from compiler.tools.debug.variables.llvm_lane import watch_llvm
from compiler.tools.debug.variables.own_back_end import watch_back_end
from compiler.tools.debug.variables.reading import Program
from compiler.trace.manifest import Trace

_RECURSION_LIMIT = 30_000


def find_variables(
    source: str, trace: Trace, key: str, limits: Limits = DEFAULT_LIMITS
) -> Variables:
    """`trace` is the source's own. `key` names a stage of IR, or is `asm`."""
    options, lane = trace.manifest.options, trace.manifest.lane
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    text = clean_source(source)
    listeners: list[Callable[[str], None]] = []

    def on_start(stage: str) -> None:
        for listener in listeners:
            listener(stage.partition(".")[0])

    ctx = Context(options, limits, stop_after=key, on_start=on_start)
    language = language_named(trace.manifest.language)
    program = Program(
        Layout.for_pointers(ctx.target.pointer_bytes), ctx.target.assembly.memory_operand
    )
    if language.front_end is None or lane == "dump":
        return Variables(lambda *_: Located(None, None), program, Declarations(), [])
    front_end = language.front_end(text, ctx)
    is_done = False
    try:
        pipeline.read(front_end)
    except StopRequestedError:
        is_done = True
    except UnsupportedError:  # so the program took LLVM's pipeline
        pass
    if lane == "llvm":
        locate, declarations = watch_llvm(front_end, trace, key)
        functions = [each.name for each in trace.listings(key)]
        return Variables(locate, program, declarations, functions)
    module, declarations = front_end.module, front_end.declarations()
    history, unit = History(module, declarations), pipeline.Unit(module, ctx)
    listeners.append(history.start_pass)
    with suppress(StopRequestedError):
        rows = () if is_done else (*pipeline.choose_passes(options, limits), *pipeline.LOWERING)
        pipeline.run(rows, unit)
    history.finish_pass()
    listeners.clear()
    if key != "asm":
        locate = _in_ir(history)
    elif ctx.target.own_back_end:
        locate = watch_back_end(history, unit)
    else:
        locate = watch_code_generator(history, ctx, trace.listings(key))
    program = program._replace(layout=module.layout, lost_globals=history.lost_globals)
    return Variables(locate, program, declarations, list(module.functions))


def _in_ir(history: History) -> Locate:
    versions = {each.name: history.latest[each] for each in history.module.definitions()}

    def locate(function: str, id_: int, _: bool) -> Located:
        version = versions.get(function)
        row = version and version.by_id.get(id_)
        if not version or not row:
            return Located(None, None)
        return Located(row.span and row.span.line, version.point(row))

    return locate
