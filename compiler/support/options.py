"""The choices that shape a compilation and a run: each is a flag, an API field and a control."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from compiler.targets import DEFAULT_TARGET, TARGETS
from compiler.targets import TargetName as TargetName

LanguageName = str  # a key of the registry in frontend/languages.py
Allocator = Literal["spill-all", "linear-scan", "graph-coloring"]
PhiStyle = Literal["copies", "split-edges"]
PipelineName = Literal["own", "llvm"]
Syntax = Literal["intel", "att"]
Engine = Literal["sim", "native", "interp"]

MIN_REGISTERS, MAX_REGISTERS = 3, 32
MAX_GC_LOOP_INTERVAL = 1 << 30


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    target: TargetName = DEFAULT_TARGET
    opt: Literal[0, 1, 2] = 2
    passes: tuple[str, ...] | None = None  # replaces the level's `optimize` phase
    regalloc: Allocator = "linear-scan"
    registers: Annotated[int, Meta(ge=MIN_REGISTERS, le=MAX_REGISTERS)] | None = None
    phi: PhiStyle = "split-edges"
    lane: PipelineName = "own"
    edition: Literal[2025, 2026] | None = None
    syntax: Syntax = "intel"
    unchecked: bool = False
    no_swar: bool = False
    gc_loop_interval: Annotated[int, Meta(ge=1, le=MAX_GC_LOOP_INTERVAL)] = 64
    show_runtime: bool = False
    verify: bool = False
    cflags: str = ""  # for clang; frontend/c/flags.py has those that are allowed


class RunOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    engine: Engine = "sim"
    gc_stress: bool = False
    heap_limit: Annotated[int, Meta(ge=1)] | None = None


DEFAULT_OPTIONS = Options()
DEFAULT_RUN = RunOptions()

_OF_OUR_BACK_END = ("regalloc", "registers", "phi")
_OF_OUR_PIPELINE = ("passes", *_OF_OUR_BACK_END, "no_swar", "gc_loop_interval")


def ignored_options(options: Options, lane: PipelineName) -> list[str]:
    """The options that were set for a stage of ours that LLVM replaces in this compilation."""
    if lane == "own" and TARGETS[options.target].own_back_end:
        return []
    ours = _OF_OUR_PIPELINE if lane == "llvm" else _OF_OUR_BACK_END
    return [name for name in ours if getattr(options, name) != getattr(DEFAULT_OPTIONS, name)]
