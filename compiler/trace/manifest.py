"""The list of a compilation's stages, and the reader that follows it into the chunks.

Links store these for good: add a field only with a default, and never change a field's meaning.
"""

from collections.abc import Mapping
from typing import Literal, TypeVar

from msgspec import Struct

from compiler.support.diagnostics import Diagnostic, Span, UsageError
from compiler.support.options import LanguageName, Options, PipelineName
from compiler.targets import TARGETS, TargetName, beside
from compiler.trace.chunks import ChunkId, unpack
from compiler.trace.rows import Listing, module_text

_T = TypeVar("_T")

FORMAT_VERSION = 1

Lane = Literal[PipelineName, "dump"]  # the last is another compiler's, of which we have the log
Phase = Literal["frontend", "optimize", "swar", "gc", "backend"]
FOR_TARGET = "for-target"  # attached by a pass that might have done otherwise for another target
# What a stage's rows are written in. Only stages of one form can be compared row by row.
Form = Literal["tokens", "tree", "ir", "machine", "asm"]


class Remark(Struct, frozen=True, array_like=True, gc=False):
    """What a pass did or declined to do, and why. `id` is a row's or block's, before or after."""

    function: str
    id: int | None
    kind: Literal["done", "declined", "note"]
    message: str
    span: Span | None = None
    successor: int | None = None  # the value that took this one's place


class Stage(Struct, kw_only=True):
    key: str  # the name; `sccp.2` for a second run
    name: str
    phase: Phase
    form: Form
    seconds: float
    preamble: ChunkId  # the text that belongs to no function
    functions: dict[str, ChunkId]  # each a Listing
    changed: dict[str, tuple[int, int]]  # rows added and removed, per function that differs
    removed: dict[str, str] = {}  # functions that went at this stage, and why
    remarks: ChunkId | None = None
    attachments: dict[str, dict[str, ChunkId]] = {}  # by name, then by function
    next_ids: dict[str, int] = {}  # the id counters that moved at this stage, by function

    @property
    def portable(self) -> bool:
        """Whether this is IR that has not yet been lowered for any target."""
        return self.form == "ir" and self.phase in ("frontend", "optimize")


class Failure(Struct, frozen=True):
    """A stage that raised, or left invalid code."""

    stage: str
    message: str
    function: str = ""
    ids: tuple[int, ...] = ()  # the offending rows


class Manifest(Struct, kw_only=True):
    version: int = FORMAT_VERSION
    language: LanguageName
    options: Options
    lane: Lane = "own"  # the pipeline that ran: IR outside our subset forces LLVM's
    diagnostics: list[Diagnostic] = []
    stages: list[Stage] = []
    failure: Failure | None = None
    invalid_input: Failure | None = None  # where pasted IR fails verification, for views to mark
    library: list[str] = []  # the functions that come from headers or a standard library
    optional_passes: list[str] = []  # those of LLVM's that `llvm_disable` could name here
    refusals: dict[str, str] = {}  # by engine: why it cannot run what LLVM's pipeline made
    only_target: bool = False  # the text was written for its machine, so no other is shown beside

    @property
    def targets(self) -> list[TargetName]:
        """Those on show, in the page's order: its own, and as a rule one more."""
        own = self.options.target
        shown = {own} if self.only_target else {own, beside(own)}
        return [name for name in TARGETS if name in shown]

    @property
    def ok(self) -> bool:
        return not self.failure and all(d.severity != "error" for d in self.diagnostics)

    @property
    def functions(self) -> list[str]:
        """Every function that some stage has, in order of appearance."""
        return list({name: None for stage in self.stages for name in stage.functions})

    @property
    def own_functions(self) -> list[str]:
        """Those that the user wrote."""
        library = set(self.library)
        return [name for name in self.functions if name not in library]

    @property
    def portable_stages(self) -> list[Stage]:
        return [stage for stage in self.stages if stage.portable]

    @property
    def successive_programs(self) -> list[Stage]:
        """The IR that the optimiser is given, and after each pass that changed it."""
        early = self.portable_stages
        if self.lane == "llvm":  # only as LLVM has read it is the first fit for its code generator
            early = early[max(sum(stage.phase == "frontend" for stage in early) - 1, 0) :]
        return early[:1] + [stage for stage in early[1:] if stage.changed]

    def stage(self, key: str) -> Stage:
        for stage in self.stages:
            if stage.key == key:
                return stage
        known = ", ".join(stage.key for stage in self.stages)
        raise UsageError(f"there is no stage `{key}`; this compilation has: {known}")

    def chunk_ids(self) -> set[ChunkId]:
        ids: set[ChunkId] = set()
        for stage in self.stages:
            ids.update([stage.preamble], stage.functions.values(), filter(None, [stage.remarks]))
            for by_function in stage.attachments.values():
                ids.update(by_function.values())
        return ids


class Trace:
    """A manifest with its chunks, wherever those are kept."""

    def __init__(self, manifest: Manifest, chunks: Mapping[ChunkId, bytes]) -> None:
        self.manifest = manifest
        self.chunks = chunks

    def listing(self, key: str, function: str) -> Listing | None:
        chunk = self.manifest.stage(key).functions.get(function)
        return unpack(self.chunks[chunk], Listing) if chunk else None

    def listings(self, key: str) -> list[Listing]:
        chunks = self.manifest.stage(key).functions.values()
        return [unpack(self.chunks[chunk], Listing) for chunk in chunks]

    def preamble(self, key: str) -> str:
        return unpack(self.chunks[self.manifest.stage(key).preamble], str)

    def text(self, key: str) -> str:
        """The whole module after a stage."""
        return module_text(self.preamble(key), self.listings(key))

    def remarks(self, key: str, function: str | None = None) -> list[Remark]:
        chunk = self.manifest.stage(key).remarks
        remarks = unpack(self.chunks[chunk], list[Remark]) if chunk else []
        return [remark for remark in remarks if function in (None, remark.function)]

    def attachment(self, key: str, name: str, function: str, type_: type[_T]) -> _T | None:
        chunk = self.manifest.stage(key).attachments.get(name, {}).get(function)
        return unpack(self.chunks[chunk], type_) if chunk else None
