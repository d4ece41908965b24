"""The choices that shape a compilation and a run: each is a flag, an API field and a control."""

import re
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from compiler.support.diagnostics import UsageError
from compiler.targets import DEFAULT_TARGET, TARGETS
from compiler.targets import TargetName as TargetName

LanguageName = str  # a key of the registry in frontend/languages.py
Level = Literal[0, 1, 2, 3, "s", "z"]  # the last three are LLVM's alone
Allocator = Literal["spill-all", "linear-scan", "graph-coloring"]
PhiStyle = Literal["copies", "split-edges"]
PipelineName = Literal["own", "llvm"]
Syntax = Literal["intel", "att"]
Engine = Literal["sim", "native", "interp"]
CostModel = Literal["weights", "reimu", "caches"]

MIN_REGISTERS, MAX_REGISTERS = 3, 32
MAX_GC_LOOP_INTERVAL = 1 << 30


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    target: TargetName = DEFAULT_TARGET
    opt: Level = 2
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
    xlen: Literal[32, 64] | None = None  # for assembly: its width, whatever its text suggests
    llvm_pipeline: str = ""  # as for `opt -passes=`; replaces the level's passes
    llvm_disable: tuple[str, ...] = ()
    triple: str = ""
    cpu: str = ""
    features: str = ""

    def __post_init__(self) -> None:
        if self.lane == "llvm" and (target := target_of_triple(self.triple)):
            force_setattr(self, "target", target)

    @property
    def own_level(self) -> int:
        """The level of our own stages, such as the front end's, beside LLVM's higher ones."""
        return self.opt if self.opt in (0, 1) else 2

    @property
    def code_level(self) -> int:
        """That of LLVM's code generator, which optimises at every level."""
        return 3 if self.opt == 3 else 2

    def retargeted(self, target: TargetName) -> "Options":
        """The processor was chosen for this target alone."""
        if target == self.target:
            return self
        return replace(self, target=target, triple="", cpu="", features="")


def target_of_triple(triple: str) -> TargetName | None:
    """The target that it names, however it spells Linux."""
    linux = re.fullmatch(r"(\w+)(?:(?:-\w+)?-linux(?:-gnu|-musl)?)?", triple)
    return next((name for name in TARGETS if linux and name == linux[1]), None)


def level_named(text: str) -> int | str:
    """`-O2`, `O2` or `2` as a value of `opt`, if it is one."""
    name = text.removeprefix("-").removeprefix("O")
    return int(name) if name in ("0", "1", "2", "3") else name


# The settings of the cost model `caches`, each with its least and greatest value.
CACHE_SETTINGS = {
    "l1_bytes": (8, 1 << 25),
    "l1_ways": (1, 256),
    "l1_penalty": (0, 10_000),
    "l2_bytes": (8, 1 << 25),
    "l2_ways": (1, 256),
    "l2_penalty": (0, 10_000),
    "line_bytes": (8, 4096),
    "predictor_entries": (1, 1 << 20),
    "history_bits": (0, 20),
    "branch_penalty": (0, 10_000),
}


class RunOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    engine: Engine = "sim"
    gc_stress: bool = False
    heap_limit: Annotated[int, Meta(ge=1)] | None = None
    cost_model: CostModel = "weights"
    l1_bytes: int = 32 << 10
    l1_ways: int = 8
    l1_penalty: int = 10  # cycles for a miss
    l2_bytes: int = 256 << 10
    l2_ways: int = 8
    l2_penalty: int = 100  # on top of the first level's
    line_bytes: int = 64
    predictor_entries: int = 4096
    history_bits: int = 8
    branch_penalty: int = 15

    def check(self) -> None:
        """Raise UsageError unless the cost model can be built as it is described."""
        if self.cost_model not in get_args(CostModel):
            known = ", ".join(get_args(CostModel))
            raise UsageError(f"there is no cost model `{self.cost_model}`; there are {known}")
        if self.cost_model != "caches":
            return
        for name, (least, most) in CACHE_SETTINGS.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise UsageError(f"`{name}` is {value:,}, but must be from {least} to {most:,}")
        for name in ("line_bytes", "predictor_entries"):
            if (value := getattr(self, name)).bit_count() != 1:
                raise UsageError(f"`{name}` is {value:,}, but must be a power of two")
        for level, size, ways in (1, self.l1_bytes, self.l1_ways), (2, self.l2_bytes, self.l2_ways):
            sets, rest = divmod(size, ways * self.line_bytes)
            if rest or sets.bit_count() != 1:
                fitting = ways * self.line_bytes << max(sets.bit_length() - 1, 0)
                raise UsageError(
                    f"`l{level}_bytes` is {size:,}, but must be `l{level}_ways` ({ways}) times"
                    f" `line_bytes` ({self.line_bytes}) times a power of two, such as {fitting}"
                )
        if self.history_bits > (index_bits := self.predictor_entries.bit_length() - 1):
            raise UsageError(
                f"`history_bits` is {self.history_bits}, but `predictor_entries`"
                f" ({self.predictor_entries:,}) can use only {index_bits}"
            )


DEFAULT_OPTIONS = Options()
DEFAULT_RUN = RunOptions()

OF_OUR_BACK_END = ("regalloc", "registers", "phi")
OF_OUR_PIPELINE = ("passes", *OF_OUR_BACK_END, "no_swar", "gc_loop_interval")
OF_LLVMS_PIPELINE = ("llvm_pipeline", "llvm_disable", "triple", "cpu", "features")


def ignored_options(options: Options, lane: PipelineName) -> list[str]:
    """The options that were set for a stage of ours that LLVM replaces in this compilation."""
    if lane == "own" and TARGETS[options.target].own_back_end:
        return []
    ours = OF_OUR_PIPELINE if lane == "llvm" else OF_OUR_BACK_END
    return [name for name in ours if getattr(options, name) != getattr(DEFAULT_OPTIONS, name)]


def unused_llvm_options(options: Options) -> list[str]:
    """The options that were set for LLVM's pipeline, though it was not asked for."""
    return [name for name in OF_LLVMS_PIPELINE if options.lane != "llvm" and getattr(options, name)]


def as_llvm_sees(options: Options) -> Options:
    """Without those, for where LLVM has a part in a compilation that did not ask for it."""
    defaults = {name: getattr(DEFAULT_OPTIONS, name) for name in unused_llvm_options(options)}
    return replace(options, **defaults)
