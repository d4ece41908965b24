"""The control for each compile and run option. A control's key is its option's field name."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any, NamedTuple

from app.limits import LIMIT_NAMES, ServerLimits
from app.rendering.names import TARGET_NAMES
from app.rendering.state import LIMIT_PREFIX, spell
from compiler.frontend.languages import LANGUAGE_TITLES, LANGUAGES
from compiler.support.options import (
    CACHE_SETTINGS,
    MAX_GC_LOOP_INTERVAL,
    MAX_REGISTERS,
    MIN_REGISTERS,
    Options,
    RunOptions,
)
from compiler.targets import NATIVE_TARGET


class Control(NamedTuple):
    """A list if it has `choices`, a number if it has `bounds`, text if it has only a
    `placeholder`, and otherwise a checkbox."""

    key: str
    label: str
    hint: str
    choices: Mapping[Any, str] | None = None
    bounds: tuple[int, int] | None = None
    placeholder: str = ""

    @property
    def default(self) -> str:
        value = getattr(Options(), self.key, getattr(RunOptions(), self.key, None))
        return "" if value == () else spell(value)


QUICK_CONTROLS = (
    Control("target", "Target", "The machine whose back end the pipeline shows.", TARGET_NAMES),
    Control(
        "opt",
        "Optimisation",
        "Chooses the passes; Edit in the pipeline changes them.",
        {level: f"-O{level}" for level in "0123sz"},
    ),
    Control(
        "lane",
        "Compiler",
        "Our passes, or LLVM’s own on the same input.",
        {"own": "phiscope", "llvm": "LLVM"},
    ),
)

COMPILE_CONTROLS = (
    Control(
        "regalloc",
        "Register allocator",
        "For RISC-V; LLVM allocates for x86-64.",
        {
            "spill-all": "Spill all",
            "linear-scan": "Linear scan",
            "graph-coloring": "Graph colouring",
        },
    ),
    Control(
        "registers",
        "Registers",
        "With fewer, a small program spills.",
        bounds=(MIN_REGISTERS, MAX_REGISTERS),
        placeholder="all",
    ),
    Control(
        "phi",
        "Phi elimination",
        "Where the copies that replace a phi go.",
        {"copies": "In predecessors", "split-edges": "On split edges"},
    ),
    Control(
        "syntax", "x86-64 syntax", "How its assembly is spelled.", {"intel": "Intel", "att": "AT&T"}
    ),
    Control(
        "language",
        "Language",
        "What the source is read as.",
        ChainMap(LANGUAGE_TITLES, {"": "Detect"}),  # not a copy, as plugins add to it later
    ),
    Control(
        "cflags", "C and C++ flags", "-std=, -D, -W…, -fwrapv and the like.", placeholder="none"
    ),
    Control(
        "xlen",
        "Width",
        "Detect goes by .attribute arch, then by the instructions.",
        {"": "Detect", "32": "RV32", "64": "RV64"},
    ),
    Control(
        "edition",
        "Rx edition",
        "Holds a program to a subset that the course teaches.",
        {"": "None", "2025": "2025", "2026": "2026"},
    ),
    Control(
        "gc_loop_interval",
        "Loop poll interval",
        "Iterations between a loop’s polls for the collector.",
        bounds=(1, MAX_GC_LOOP_INTERVAL),
    ),
    Control("unchecked", "Unchecked", "Leave out bounds and division checks."),
    Control("no_swar", "No SWAR", "Handle vectors lane by lane."),
    Control("show_runtime", "Show the runtime", "Its I/O, heap and collector join the listings."),
    Control("verify", "Verify", "Check the code after every stage."),
)

# Shown only with LLVM's pipeline. The first two are in the pass editor.
LLVM_CONTROLS = (
    Control("llvm_pipeline", "Pipeline", "As for opt -passes=.", placeholder="the level’s"),
    Control("llvm_disable", "Switched off", "LLVM’s passes, by name.", placeholder="none"),
    Control("triple", "Triple", "Any that LLVM knows.", placeholder="the target’s"),
    Control("cpu", "CPU", "Such as znver4 or cortex-a76.", placeholder="baseline"),
    Control("features", "Features", "Such as +avx2,-fma.", placeholder="none"),
)
_BASELINE = {"triple": "", "cpu": "", "features": ""}
PROCESSORS = {
    "Baseline": _BASELINE,
    "x86-64-v3": {**_BASELINE, "target": NATIVE_TARGET, "cpu": "x86-64-v3"},
    "x86-64-v4": {**_BASELINE, "target": NATIVE_TARGET, "cpu": "x86-64-v4"},
    "AArch64": {**_BASELINE, "triple": "aarch64-linux-gnu"},
    "RV64GCV": {**_BASELINE, "target": "", "features": "+a,+c,+v"},
}

RUN_CONTROLS = (
    Control(
        "engine",
        "Engine",
        "The simulator counts; a native run is timed.",
        {"sim": "Simulator", "native": "Native x86-64", "interp": "IR interpreter"},
    ),
    Control(
        "heap_limit",
        "Heap limit",
        "In bytes. It can only lower the server’s.",
        bounds=(1, 1 << 40),
        placeholder="bytes",
    ),
    Control("gc_stress", "GC stress", "Collect at every safepoint."),
)

_CACHE_WORDS = {
    "l1_bytes": ("L1 bytes", "Ways times the line size times a power of two."),
    "l1_ways": ("L1 ways", "The lines in a set; 1 is a direct-mapped cache."),
    "l1_penalty": ("L1 penalty", "The cycles that a first-level miss adds."),
    "l2_bytes": ("L2 bytes", "Ways times the line size times a power of two."),
    "l2_ways": ("L2 ways", "The lines in a set; 1 is a direct-mapped cache."),
    "l2_penalty": ("L2 penalty", "The cycles that a second-level miss adds to the first’s."),
    "line_bytes": ("Line bytes", "A power of two, for both levels."),
    "predictor_entries": ("Predictor entries", "Two-bit counters: a power of two."),
    "history_bits": ("History bits", "The latest outcomes that help to choose a counter."),
    "branch_penalty": ("Branch penalty", "The cycles that a misprediction adds."),
}

MODEL_CONTROLS = (
    Control(
        "cost_model",
        "Cost model",
        "How the simulator’s counts become cycles.",
        {"weights": "Weights", "reimu": "REIMU", "caches": "Caches"},
    ),
    *(
        Control(key, *_CACHE_WORDS[key], bounds=bounds, placeholder=str(getattr(RunOptions(), key)))
        for key, bounds in CACHE_SETTINGS.items()
    ),
)

CONTROLS = {
    each.key: each
    for each in (*QUICK_CONTROLS, *COMPILE_CONTROLS, *LLVM_CONTROLS, *RUN_CONTROLS, *MODEL_CONTROLS)
}


def foreign_options(language_name: str) -> list[str]:
    """The options that cannot apply to a language, and that the page hides with it."""
    language = LANGUAGES.get(language_name)  # a link can outlive a plugin's language
    keys = [key for each in LANGUAGES.values() for key in each.options] if language else []
    if language and language.assembler:  # nothing compiles it, and nothing is collected
        keys = [*Options.__struct_fields__, "engine", "gc_stress"]
        keys.remove("show_runtime")
    return [key for key in keys if language and key not in language.options]


def limit_controls(limits: ServerLimits) -> list[Control]:
    highest = {name: int(getattr(limits, name)) for name in LIMIT_NAMES}
    return [
        Control(LIMIT_PREFIX + name, name, "", bounds=(1, value), placeholder=f"{value:,}")
        for name, value in highest.items()
    ]
