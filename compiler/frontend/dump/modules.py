"""The stages of a log that are whole modules, which can be read again, run and judged.

Their rows hide metadata and rename values, so each keeps the log's own text as an attachment.
"""

from msgspec import Struct
from msgspec.structs import replace

from compiler.analysis.verifier import InvalidIRError, verify
from compiler.frontend.dump.text import only_ir
from compiler.frontend.llvm_ir import invalid_input, read_module
from compiler.ir.nodes import Function, Module
from compiler.support.diagnostics import CannotRunError, SourceError, Span, UnsupportedError
from compiler.support.limits import Limits
from compiler.trace.manifest import Manifest, Stage, Trace
from compiler.trace.rows import Listing

MODULE = "module"  # the attachment's name
_HOW_TO_GET_THEM = (
    "make the log with `-print-module-scope`, or put the whole module under each heading"
)


class LoggedModule(Struct, frozen=True):
    text: str
    line: int  # of the log, on which the text starts
    # For each function, the log's line on which it starts, and from there the line of its header,
    # of each parameter, and of each label and row.
    lines: dict[str, tuple[int, list[int]]]

    def in_place(self) -> str:
        """The IR alone, on the lines that it has in the log."""
        return "\n" * (self.line - 1) + only_ir(self.text)


class InvalidStageError(CannotRunError):
    """The stage's text is no valid IR, which is a fault of the pass that wrote it."""

    def __init__(self, key: str, error: SourceError, function: str = "") -> None:
        found = error.diagnostics[0]
        self.problem, self.function = f"line {found.span.line}: {found.message}", function
        super().__init__(f"the IR after `{key}` is invalid: {self.problem}")


def is_whole(stage: Stage) -> bool:
    return MODULE in stage.attachments


def ir_stages(manifest: Manifest) -> list[Stage]:
    return [stage for stage in manifest.stages if stage.form == "ir"]


def why_not_whole(stages: list[Stage]) -> str:
    """Why these stages of IR cannot all be run; nothing if they can."""
    if not stages:
        return "this log has only machine IR, which can be read but not run"
    if part := next((stage for stage in stages if not is_whole(stage)), None):
        return f"the log has only parts of the module after `{part.key}`: {_HOW_TO_GET_THEM}"
    return ""


def logged_module(trace: Trace, key: str) -> LoggedModule:
    found = trace.attachment(key, MODULE, "", LoggedModule)
    if found is None:
        stage = trace.manifest.stage(key)
        raise CannotRunError(why_not_whole([stage] * (stage.form == "ir")))
    return found


def last_module(trace: Trace) -> tuple[str, str]:
    """The key and the text of the stage that Run takes."""
    last = ir_stages(trace.manifest)[-1:]
    if reason := why_not_whole(last):
        raise CannotRunError(reason)
    return last[0].key, logged_module(trace, last[0].key).in_place()


def read_stage(trace: Trace, key: str, limits: Limits) -> Module:
    """Verified IR, with the ids of the stage's rows."""
    logged = logged_module(trace, key)
    try:
        module, _ = read_module(logged.in_place(), limits, trace.manifest.options.target)
    except SourceError as error:
        raise unreadable_stage(key, error) from None
    return adopt(module, logged, trace, key)


def unreadable_stage(key: str, error: SourceError) -> CannotRunError:
    if not isinstance(error, UnsupportedError):
        return InvalidStageError(key, error)
    found = error.diagnostics[0]
    return CannotRunError(f"after `{key}`, on line {found.span.line}, {found.message}")


def adopt(module: Module, logged: LoggedModule, trace: Trace, key: str) -> Module:
    """Verify what was read from `logged`, and give it the ids of the stage's rows."""
    try:
        verify(module)
    except InvalidIRError as error:
        raise InvalidStageError(key, SourceError(invalid_input(error)), error.function) from None
    for listing in trace.listings(key):
        function = module.functions.get(listing.name)
        if function and function.blocks:
            start, offsets = logged.lines.get(listing.name, (0, []))
            _take_ids(function, listing, [start + offset for offset in offsets])
    return module


def _take_ids(function: Function, listing: Listing, lines: list[int]) -> None:
    """By line. What the reader adds for a row, beside its last instruction, gets a new id."""

    def line(span: Span | None) -> int:
        return span.line if span else 0

    remaining = iter(lines[1 + len(listing.params) :])
    rows, blocks = dict[int, int](), dict[int, int]()
    for recorded in listing.blocks:
        blocks[next(remaining, -1)] = recorded.id
        rows |= {next(remaining, -1): row.id for row in recorded.rows}
    ids = [row.id for row in listing.params + listing.rows()] + [b.id for b in listing.blocks]
    function.next_id = max(ids, default=0) + 1
    params = [param.id for param in reversed(listing.params)]
    for param in function.params:
        param.id = params.pop() if params else function.new_id()
    for block in function.blocks:
        block.id = blocks.pop(line(block.span), 0) or function.new_id()
        for instr in reversed(block.instrs):
            instr.id, instr.origins = rows.pop(line(instr.span), 0) or function.new_id(), ()


def limits_for_stages(limits: Limits) -> Limits:
    """A module of a log may be as long as the log."""
    return replace(limits, source_bytes=limits.dump_bytes)
