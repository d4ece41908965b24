"""What a module's triple and data layout say about the machine that it was written for."""

import re

from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.frontend.pointer_width import NARROW_TRIPLES
from compiler.ir.layout import Layout
from compiler.support.options import TargetName
from compiler.targets import TARGETS

WINDOWS_TRIPLES = r"[^\"]*(?:windows(?!-cygnus)|mingw|win32|uefi)"  # a 32-bit `long`
SYSTEM_V_TRIPLES = r"(?:x86_64|amd64)(?!.*(?:windows|mingw|cygwin|win32|uefi))"
RISCV_TRIPLES = r"riscv"
ARM_TRIPLES = r"(?:aarch64|arm64)(?!.*(?:apple|darwin|windows|mingw))"  # a third kind of `va_list`
_CONVENTIONS_WITH_A_VA_LIST = frozenset({"win64cc", "x86_64_win64cc", "x86_64_sysvcc"})


def va_list_fits(cursor: Cursor, layout: Layout, target: TargetName | None) -> bool:
    """Whether the module's `va_list` is the target's; without a target, that of any."""
    triple = _setting(cursor, "triple")
    if triple and re.match(ARM_TRIPLES, triple[0]):
        return False
    if layout.pointer_bytes == 4 and triple and not re.match(RISCV_TRIPLES, triple[0]):
        return False  # each aligns a pair of words in its own way
    if target and layout.pointer_bytes != TARGETS[target].pointer_bytes:
        return False
    is_targets = target is None or layout.va_list == TARGETS[target].abi.va_list
    return is_targets and _CONVENTIONS_WITH_A_VA_LIST.isdisjoint(cursor.tokens)


def has_short_wchar(cursor: Cursor) -> bool:
    """The runtime's `wcslen` counts characters of 32 bits."""
    triple = _setting(cursor, "triple")
    flagged = any('"wchar_size", i32 2' in token for token in cursor.tokens)
    return flagged or bool(triple and re.match(WINDOWS_TRIPLES, triple[0]))


def _setting(cursor: Cursor, name: str) -> tuple[str, int] | None:
    tokens = cursor.tokens
    for at, token in enumerate(tokens):
        if token == name and tokens[at - 1] == "target" and tokens[at + 2].startswith('"'):
            return tokens[at + 2][1:-1], at + 2
    return None


def read_layout(cursor: Cursor, target: TargetName) -> Layout:
    triple, written = _setting(cursor, "triple"), _setting(cursor, "datalayout")
    pointer_bytes = TARGETS[target].pointer_bytes
    layout, at = Layout.for_pointers(pointer_bytes), 0
    if triple:
        name, at = triple
        if not (name.startswith(target) and "linux" in name):
            cursor.notice("triple", f"replaced the triple `{name}` with {target} Linux", at)
        layout = Layout()
        if re.match(NARROW_TRIPLES, name):
            layout = Layout(4, i64_align=4 if name[0] == "i" else 8)
    if written and written[0]:
        text, at = written
        layout = _parse_layout(cursor, text, at)
    if triple and re.match(WINDOWS_TRIPLES, triple[0]):
        layout.long_bytes = 4
    if (
        re.match(SYSTEM_V_TRIPLES, triple[0])
        if triple
        else "%struct.__va_list_tag" in cursor.tokens
    ):
        layout.va_list = "struct"
    if layout.pointer_bytes < pointer_bytes:
        message = (
            f"this module has 32-bit pointers, so its code for {target} is shown but cannot run"
        )
        cursor.notice("pointers", message, at)
    return layout


def _parse_layout(cursor: Cursor, text: str, at: int) -> Layout:
    parts = {name: rest for name, *rest in (part.split(":") for part in text.split("-"))}
    if "E" in parts:
        cursor.unsupported("a big-endian layout", at)
    pointer = (parts.get("p") or parts.get("p0") or ["64"])[0]
    if pointer == "64":
        return Layout()
    if pointer != "32":
        cursor.unsupported(f"a layout with {pointer}-bit pointers", at)
    i64_align = 8 if parts.get("i64", [])[:1] == ["64"] else 4
    return Layout(4, i64_align, 16 if parts.get("i128", [])[:1] == ["128"] else i64_align)
