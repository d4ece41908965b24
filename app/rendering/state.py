"""The page's state, a flat map of strings as in its URL, to and from the compiler's options."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec

from app.examples import Example
from app.limits import LIMIT_NAMES
from app.service.compiled import CompileRequest
from compiler.support.diagnostics import UsageError
from compiler.support.options import Options, RunOptions, level_named

State = Mapping[str, str]

_Choices = TypeVar("_Choices", Options, RunOptions)

LIMIT_PREFIX = "limit-"
_OFF = "-"  # before a pass that is switched off; alone, the empty list


def options_in(state: State, kind: type[_Choices]) -> _Choices:
    """The compile or run options that the state holds; a key is its field's name."""
    given: dict[str, object] = {key: state[key] for key in kind.__struct_fields__ if state.get(key)}
    if "passes" in given:
        given["passes"] = [p for p in state["passes"].split(",") if p and not p.startswith(_OFF)]
    if "llvm_disable" in given:
        given["llvm_disable"] = state["llvm_disable"].replace(",", " ").split()
    if "opt" in given:
        given["opt"] = level_named(state["opt"])
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$.")
        raise UsageError(f"The option `{where} cannot be used: {problem}.") from None


def compile_request(state: State) -> CompileRequest:
    """The request to compile the state's `source` with its options."""
    limits = {name: state.get(LIMIT_PREFIX + name) for name in LIMIT_NAMES}
    fields = {
        "source": state.get("source", ""),
        "language": state.get("language") or None,
        "options": options_in(state, Options),
        "limits": {name: value for name, value in limits.items() if value},
    }
    try:
        return msgspec.convert(fields, CompileRequest, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"The language or a limit cannot be used: {error}.") from None


def state_of_request(request: CompileRequest) -> dict[str, str]:
    limits = {LIMIT_PREFIX + name: f"{value:.15g}" for name, value in request.limits.items()}
    language = {"language": request.language} if request.language else {}
    return {**state_of(request.options), **language, **limits}


def state_of(options: Options | RunOptions) -> dict[str, str]:
    """The keys for the options that differ from their defaults."""
    defaults = msgspec.structs.asdict(type(options)())
    values = msgspec.structs.asdict(options)
    return {key: spell(value) for key, value in values.items() if value != defaults[key]}


def spell(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value) or _OFF
    if value is None or isinstance(value, bool):
        return "1" if value else ""
    return str(value)


def opening_state(example: Example) -> dict[str, str]:
    view = {key: spell(value) for key, value in example.view.items()}
    options = state_of(example.options) | state_of(example.run)
    return {"example": example.name, **view, **options, "stdin": example.stdin}
