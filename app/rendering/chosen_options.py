"""Options in words: those that are not at their default, and those that set two sides apart."""

from collections import Counter
from typing import NamedTuple

from app.rendering.context import ViewContext
from app.rendering.controls import (
    CONTROLS,
    MODEL_CONTROLS,
    QUICK_CONTROLS,
    RUN_CONTROLS,
    foreign_options,
)
from app.rendering.registry import TABS
from app.rendering.state import LIMIT_PREFIX, state_of, state_of_request
from app.rendering.templating import counted
from compiler.frontend.languages import LANGUAGES
from compiler.pipeline import LEVELS
from compiler.support.options import (
    OF_LLVMS_PIPELINE,
    OF_OUR_BACK_END,
    OF_OUR_PIPELINE,
    Options,
    ignored_options,
    unused_llvm_options,
)
from compiler.targets import TARGETS
from compiler.trace.manifest import Manifest

_MOST_PASSES = 4


class ChosenOption(NamedTuple):
    key: str
    words: str
    ignored_by: str  # LLVM, the language, or nothing
    is_in_header: bool  # where a wide page shows it already


def chosen_options(ctx: ViewContext) -> list[ChosenOption]:
    """Every option that the compilation on show, or a run of it, does not have at its default."""
    manifest = ctx.manifest
    chosen = state_of_request(ctx.compiled.request)
    for control in (*RUN_CONTROLS, *MODEL_CONTROLS):
        if ctx.state.get(control.key, control.default) != control.default:
            chosen[control.key] = ctx.state[control.key]
    if manifest.lane == "dump":
        ignored = dict.fromkeys(("opt", "passes", "lane", *OF_LLVMS_PIPELINE), "a log")
    else:
        ignored = dict.fromkeys(ignored_options(manifest.options, manifest.lane), "LLVM")
    ignored |= dict.fromkeys(unused_llvm_options(manifest.options), "phiscope")
    foreign = foreign_options(manifest.language)
    # Assembly has its own control for the width, but it heeds a target that was chosen before.
    ignored |= {key: LANGUAGES[manifest.language].title for key in foreign if key != "target"}
    in_header = {control.key for control in QUICK_CONTROLS} - set(foreign)
    return [
        ChosenOption(
            key, _words(key, value, manifest.options), ignored.get(key, ""), key in in_header
        )
        for key, value in chosen.items()
    ]


def options_without_effect(ctx: ViewContext) -> list[str]:
    """Those that could change nothing in this compilation, beside those of other languages."""
    manifest = ctx.manifest
    if manifest.lane == "dump":
        return ["opt", "lane", "syntax", "show_runtime", *OF_OUR_PIPELINE]
    keys = list(OF_OUR_PIPELINE) if manifest.lane == "llvm" else []
    if not TARGETS[manifest.options.target].own_back_end:
        keys += OF_OUR_BACK_END
    if not any(TARGETS[target].assembly.dialects for target in manifest.targets):
        keys.append("syntax")
    if ctx.compiled.done and manifest.ok:
        shown_in = {"no_swar": TABS["lanes"], "gc_loop_interval": TABS["heap"]}
        keys += [key for key, tab in shown_in.items() if not tab.when(ctx)]
    return list(dict.fromkeys(keys))


def options_in_words(options: Options) -> list[str]:
    """Those that are not at their default."""
    return [_words(key, value, options) for key, value in state_of(options).items()]


def differences(mine: Manifest, theirs: Manifest) -> list[str]:
    """What one compilation has that the other does not."""
    words = [] if mine.language == theirs.language else [_option("language", mine.language)]
    if "dump" != mine.lane != theirs.lane:  # the pipeline used, not always the one asked for
        words.append(_option("lane", mine.lane))
    own, other = state_of(mine.options), state_of(theirs.options)
    words += [
        _option(key, own.get(key, CONTROLS[key].default))
        for key in CONTROLS
        if key != "lane" and own.get(key) != other.get(key)
    ]
    if own.get("passes") != other.get("passes") and mine.lane == theirs.lane == "own":
        words += _pass_differences(_passes(mine.options), _passes(theirs.options))
    return words


def _words(key: str, value: str, options: Options) -> str:
    if key.startswith(LIMIT_PREFIX):
        return f"Limit {key.removeprefix(LIMIT_PREFIX)}: {value}"
    if key != "passes":
        return _option(key, value)
    passes, usual = _passes(options), LEVELS[options.own_level]
    if len(passes) < len(usual) / 2:
        return f"Passes: only {_some(passes)}" if passes else "Passes: none"
    return f"Passes: {'; '.join(_pass_differences(passes, usual)) or 'as listed'}"


def _option(key: str, value: str) -> str:
    control = CONTROLS[key]
    if control.choices:
        name = control.choices.get(value, value)
        return name if control in QUICK_CONTROLS else f"{control.label}: {name}"
    if control.bounds or control.placeholder:
        return f"{control.label}: {value or control.placeholder}"
    return control.label if value else f"{control.label}: off"


def _passes(options: Options) -> tuple[str, ...]:
    return LEVELS[options.own_level] if options.passes is None else options.passes


def _pass_differences(mine: tuple[str, ...], theirs: tuple[str, ...]) -> list[str]:
    words = []
    for word, more, fewer in (("with", mine, theirs), ("without", theirs, mine)):
        extra = Counter(more) - Counter(fewer)
        names = [
            f"{counted(count, 'run')} of {name}" if name in fewer else name
            for name, count in extra.items()
        ]
        if names:
            words.append(f"{word} {_some(names)}")
    return words or ["passes in another order"] * (mine != theirs)


def _some(names: tuple[str, ...] | list[str]) -> str:
    more = len(names) - _MOST_PASSES
    return ", ".join(names[:_MOST_PASSES]) + f" and {more} more" * (more > 0)
