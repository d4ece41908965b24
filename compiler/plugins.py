"""Passes that users write. docs/guide/writing-a-pass.md is the tutorial."""

import re
import runpy
import traceback
from collections.abc import Callable
from pathlib import Path

from compiler.driver.context import Context, FunctionPass
from compiler.frontend.languages import LANGUAGES
from compiler.ir.nodes import Function
from compiler.pipeline import LEVELS, PASSES
from compiler.support.diagnostics import UsageError
from compiler.support.fingerprint import PLUGIN_SOURCES

PassBody = Callable[[Function, Context], object]

_summaries: dict[str, str] = {}


def register_pass(name: str, *, after: str | None = None) -> Callable[[PassBody], PassBody]:
    """Make `run(function, ctx)` a pass, explained by its docstring.

    It joins -O1 and -O2 after the first run of the pass `after`, or else at their end.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise UsageError(f"`{name}` cannot name a pass: use small letters, digits, `-` and `_`")
    if name in PASSES:
        raise UsageError(f"there is a pass `{name}` already")
    if after is not None and after not in PASSES:
        raise UsageError(f"there is no pass `{after}` for `{name}` to follow")

    def register(run: PassBody) -> PassBody:
        PASSES[name] = FunctionPass(name, run)
        _summaries[name] = " ".join((run.__doc__ or "A pass from a plugin.").split())
        for level in (1, 2):
            names = LEVELS[level]
            at = names.index(after) + 1 if after in names else len(names)
            LEVELS[level] = (*names[:at], name, *names[at:])
        return run

    return register


def load_plugin(path: str | Path) -> None:
    """Run a Python file that registers a pass or a language. It has all this process's rights."""
    file = Path(path).resolve()
    if file in PLUGIN_SOURCES:
        return
    known = len(PASSES) + len(LANGUAGES)
    try:
        PLUGIN_SOURCES[file] = file.read_bytes()
        runpy.run_path(str(file))
    except Exception as error:
        PLUGIN_SOURCES.pop(file, None)
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)
        ]
        where = f"{path}:{lines[-1]}" if lines else path
        raise UsageError(f"the plugin {where} failed: {type(error).__name__}: {error}") from error
    if len(PASSES) + len(LANGUAGES) == known:
        raise UsageError(f'the plugin {path} registers no pass: use `@register_pass("name")`')


def plugin_summary(name: str) -> str | None:
    return _summaries.get(name)
