"""The options of a new compilation, which may also be spelled as on the command line."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from compiler.support.options import Options, level_named

_ALSO_AS_TEXT = {
    "opt": Literal[tuple(f"{flag}{level}" for flag in ("", "O", "-O") for level in "0123sz")],
    "passes": str,
    "llvm_disable": str,
    "edition": Literal["2025", "2026"],
    "xlen": Literal["32", "64"],
}


def _lenient_struct() -> type[Struct]:
    """Every field of `Options` may be null, and may have `-` for `_` in its name."""
    fields: list[tuple[str, Any, Any]] = []
    for field in msgspec.structs.fields(Options):
        type_ = field.type | _ALSO_AS_TEXT.get(field.name) | None
        fields.append((field.name, type_, None))
        if "_" in field.name:
            as_flag = msgspec.field(default=None, name=field.name.replace("_", "-"))
            fields.append((f"{field.name}_as_flag", type_, as_flag))
    return msgspec.defstruct("NewOptions", fields, forbid_unknown_fields=True, omit_defaults=True)


NewOptions = _lenient_struct()


def options_from(new: Struct | None) -> Options:
    given = {
        name.replace("-", "_"): value for name, value in (msgspec.to_builtins(new) or {}).items()
    }
    if isinstance(given.get("opt"), str):
        given["opt"] = level_named(given["opt"])
    for name in ("passes", "llvm_disable"):
        if isinstance(given.get(name), str):
            given[name] = given[name].replace(",", " ").split()
    return msgspec.convert(given, Options, strict=False)
