"""Just enough of the spelling of LLVM IR to take LLVM's own printing apart, line by line."""

import re
from collections import Counter

from compiler.frontend.llvm_ir.tokens import unescape

STRING = r'"[^"]*"'
NAME = rf"(?:[-\w$.]+|{STRING})"

_BRACKETS = re.compile(rf"{STRING}|[(\[{{<]|[)\]}}>]|,")
_CALLEE = re.compile(rf"[@%]{NAME}\(")
_HEAD = re.compile(
    rf"^(define|declare|@{NAME} =)"
    r"( (?:external|extern_weak|(?:weak|linkonce)(?:_odr)?|available_externally))?+"
    r" (?!dso_local|internal|private|appending)",
    re.MULTILINE,
)


def unquote(name: str) -> str:
    """The name that `foo` or `"a\\22b"` spells."""
    return unescape(name).decode(errors="replace") if name.startswith('"') else name


def substitute(pattern: str, replacement: str, text: str) -> str:
    """Like `re.sub`, but not inside strings."""
    if '"' not in text:
        return re.sub(pattern, lambda _: replacement, text)
    return re.sub(
        rf"(?P<hit>{pattern})|{STRING}", lambda m: m[0] if m["hit"] is None else replacement, text
    )


def count_mentions(text: str) -> Counter[str]:
    """Of each symbol, as it is spelled. One that is only defined has 1."""
    return Counter(re.findall(rf"@({NAME})", text))


def make_local(text: str) -> str:
    """Say that every symbol ends up in this executable, or LLVM reaches it through a GOT."""
    return _HEAD.sub(r"\1\2 dso_local ", text)


def codegen_header(header: str) -> str:
    """One of our function headers for LLVM. `nobuiltin`: a function called `abs` is not C's."""
    bare = header.removesuffix(" {").removesuffix(' gc "shadow-stack"')  # our collector has maps
    return f"{make_local(bare)} nounwind nobuiltin"


def with_target(text: str, target_lines: str) -> str:
    return target_lines + re.sub(r"(?m)^target (?:datalayout|triple) = .*\n", "", text)


def call_arguments(instruction: str) -> list[str]:
    callee = _CALLEE.search(instruction)
    if not callee:
        return []
    arguments, depth, start = [], 0, callee.end()
    for mark in _BRACKETS.finditer(instruction, start):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            arguments.append(instruction[start : mark.start()].strip())
            start = mark.end()
        if depth < 0:
            break
    return [argument for argument in arguments if argument]
