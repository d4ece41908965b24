"""Better errors for what is not quite IR: C or Python, demangled names, shorthand in articles."""

import re

from compiler.frontend.lookalikes import foreign_language
from compiler.ir.ops import PREDICATES, Op
from compiler.support.diagnostics import Diagnostic, SourceError, Span

_TYPE = r"(?:<\s*\d+\s*x\s*i\d+\s*>|i\d+|ptr|void)"
_AT_DEFINE = re.compile(rf"@(define|declare)\s+(?:({_TYPE})\s+)?@?([-\w$.]+)\s*\(")
_RETURN = re.compile(rf"\bret\s+({_TYPE})")
_OPCODE = "|".join([rf"icmp\s+(?:{'|'.join(PREDICATES)})", *Op.BY_NAME])
_TYPE_FIRST = re.compile(rf"(?:(?<==)|^)\s*({_TYPE})\s+({_OPCODE})\b(?![a-z ]*\()(?:\s+\1)?")
_DEMANGLED = re.compile(r"\s*(?:define|declare)\b[^@]*(@\w+(?:::[^(]*|\([^()]*\)(?=\()))")
_ELIDED = re.compile(r"<[^<>()]*(?:\.\.\.|…)[^<>()]*>|\[[^][()]*(?:\.\.\.|…)[^][()]*\]")
_SHAPE = re.compile(r"[<\[]\s*(\d{1,4})\s*x\s*(i\d+)\s*[>\]]")
_NUMBER = re.compile(r"(?<![\w%])(-?\d{1,40}|true|false)\b")
_LONGEST_LINE = 2000
_MOST_REPORTS = 20


def explained(error: SourceError, text: str) -> SourceError:
    """An error that names the real cause, if the text has such a mistake; else `error` itself."""
    if foreign := foreign_language(text):
        return SourceError(foreign)
    found: list[Diagnostic] = []
    offset = 0
    for number, line in enumerate(text.split("\n"), 1):
        code = line.partition(";")[0]
        if len(code) <= _LONGEST_LINE and '"' not in code and len(found) < _MOST_REPORTS:
            found += _explain_line(code, number, text, offset)
        offset += len(line) + 1
    if not found:
        return error
    comes_first = error.diagnostics[0].span.line < found[0].span.line
    return SourceError(*(error.diagnostics if comes_first else ()), *found)


def _explain_line(code: str, number: int, text: str, offset: int) -> list[Diagnostic]:
    if match := _DEMANGLED.match(code):
        span = Span(number, match.start(1) + 1, number, match.end(1) + 1)
        help_ = "copy the IR again with demangling turned off"
        return [Diagnostic("this name has been demangled, which IR cannot spell", span, help=help_)]
    problems = []
    fixed = code
    if match := _AT_DEFINE.search(code):
        returned = _RETURN.search(text, offset)
        result = match[2] or (returned[1] if returned else "void")
        fixed = fixed.replace(match[0], f"{match[1]} {result} @{match[3]}(")
        problems.append((f"the `@` belongs on the name, not on `{match[1]}`", match.span()))
    if match := _TYPE_FIRST.search(code):
        fixed = fixed.replace(match[0], f" {match[2]} {match[1]}")
        problems.append(("the opcode comes before the type", (match.start(1), match.end(2))))
    for match in _ELIDED.finditer(code):
        shapes = _SHAPE.findall(code, 0, match.start())
        if shapes and (whole := _spell_out(match[0], int(shapes[-1][0]), shapes[-1][1])):
            fixed = fixed.replace(match[0], whole)
            problems.append(("a constant cannot leave elements out with `...`", match.span()))
    # The message itself carries the line, so that a client that shows only messages has it too.
    return [
        Diagnostic(f"{message}: write `{fixed.strip()}`", Span(number, start + 1, number, end + 1))
        for message, (start, end) in problems
    ]


def _spell_out(elided: str, count: int, lane: str) -> str | None:
    """Expand the `...` in a constant, as an arithmetic sequence or a repetition."""
    head, tail = (
        [{"true": 1, "false": 0}[n] if n[0] in "tf" else int(n) for n in _NUMBER.findall(part)]
        for part in re.split(r"\.\.\.+|…", elided, maxsplit=1)
    )
    if not head + tail:
        return None
    if len(set(head + tail)) == 1 and elided[0] == "<":
        return f"splat ({lane} {(head + tail)[0]})"
    head = head or tail[:1]
    step = head[1] - head[0] if len(head) > 1 else 0
    is_run = lane != "i1" and head == [head[0] + step * i for i in range(len(head))]
    values = [head[0] + step * i if is_run else head[i % len(head)] for i in range(count)]
    values = (values[: max(0, count - len(tail))] + tail)[:count]
    return elided[0] + ", ".join(f"{lane} {value}" for value in values) + elided[-1]
