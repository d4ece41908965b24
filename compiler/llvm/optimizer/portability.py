"""Finds why IR would run wrongly on the chosen target: it has another platform's ABI built in."""

import re
from typing import Literal

from compiler.frontend.llvm_ir.target import ARM_TRIPLES, SYSTEM_V_TRIPLES
from compiler.frontend.pointer_width import stated_pointer_bytes
from compiler.llvm.bridge.syntax import NAME, call_arguments, count_mentions
from compiler.llvm.dumps.ir_dumps import DEFINITION
from compiler.targets import TARGETS, Target
from compiler.targets.target import VaList

_FOREIGN_LAYOUT = re.compile(r'^target datalayout = "(?:E|.*-p0?:(?!64|32))', re.MULTILINE)
# With 32-bit pointers, some machines align an i64 to only 4 bytes.
_LOOSE_I64 = re.compile(
    r'^target (?:datalayout = "(?![^"]*i64:64)[^"]|triple = "i\d86)', re.MULTILINE
)
_VA_START = re.compile(rf"@llvm\.va_start[.\w]*\(ptr [^%\n]*(%{NAME})?")
_DIRECT_CALL = re.compile(
    rf"(?m)^  (?:%{NAME} = )?(?:\w*tail )?(?:call|invoke) [^@\n]*@({NAME})\(.* byval\(.*"
)


def triple_of(text: str) -> str:
    triple = re.search(r'(?m)^target triple = "(.+)"', text)
    return triple[1] if triple else ""


def why_unrunnable(text: str, target: Target, short_wchar: bool) -> str:
    """Why the module, in LLVM's own spelling, must not run; nothing if it may."""
    triple = triple_of(text)
    cannot = "the program cannot run in LLVM's pipeline: it was written for"
    pointer_bytes = stated_pointer_bytes(text) or target.pointer_bytes
    if _FOREIGN_LAYOUT.search(text):
        return f"{cannot} a byte order or a size of pointer that no target has"
    if pointer_bytes != target.pointer_bytes:
        return f"{cannot} {8 * pointer_bytes}-bit pointers, which {target.name} does not have"
    if pointer_bytes == 4 and _LOOSE_I64.search(text):
        return f"{cannot} a machine that aligns an `i64` to 4 bytes, unlike {target.name}"
    if short_wchar and re.search(r"(?m)^declare .*@wcslen\(", text):
        return "the program calls `wcslen` on 16-bit characters, and the runtime's have 32 bits"
    return _foreign_va_list(text, triple, target) or _lone_byval(text, target)


def _foreign_va_list(text: str, triple: str, target: Target) -> str:
    """`va_start` fills in the target's `va_list`, but a front end has made room for its own, and
    has mostly written out how to read that one."""
    if "@llvm.va_start" not in text:
        return ""
    mentions, has_va_arg = count_mentions(text), " = va_arg " in text
    for definition in DEFINITION.finditer(text):
        name, start = definition[1], _VA_START.search(definition[0])
        if not start or mentions[name] == 1 or " win64cc " in definition[0]:  # that has its own
            continue
        theirs, ours = _va_list_kind(definition[0], start[1], triple), target.abi.va_list
        # The `va_arg` instruction reads any target's list, if the program made room enough for it.
        adapts = has_va_arg and (ours == "pointer" or theirs != "pointer")
        if theirs in (ours, None) or adapts:
            continue
        made_for = f"`{triple}`" if triple else "another platform"
        home = next((name for name, each in TARGETS.items() if each.abi.va_list == theirs), None)
        known = " or ".join(TARGETS)
        advice = f"choose the target {home}" if home else f"compile it for {known} Linux"
        return f"`{name}` uses the `va_list` of {made_for}, which is not {target.name}'s: {advice}"
    return ""


def _va_list_kind(function: str, list_: str | None, triple: str) -> VaList | Literal["arm"] | None:
    """What kind of `va_list` the function was written for; None if nothing tells."""
    if list_ and f"{list_} = alloca ptr, align" in function:
        return "pointer"
    if not triple:
        return "struct" if "%struct.__va_list_tag" in function else None
    if re.match(SYSTEM_V_TRIPLES, triple):
        return "struct"
    return "arm" if re.match(ARM_TRIPLES, triple) else "pointer"


def _lone_byval(text: str, target: Target) -> str:
    """A `byval` on the call alone: x86-64 passes the bytes, but the callee expects an address."""
    if not target.abi.byval_on_stack or " byval(" not in text:
        return ""
    headers = {each[1]: each[0].partition(" {\n")[0] for each in DEFINITION.finditer(text)}
    for call in _DIRECT_CALL.finditer(text):
        params = call_arguments(headers.get(call[1], "").rpartition("\n")[2])
        for argument, param in zip(call_arguments(call[0]), params, strict=False):
            if " byval(" in argument and " byval(" not in param and param != "...":
                return (
                    f"a call of `{call[1]}` has a `byval` that its definition lacks: add it there"
                )
    return ""
