"""Tells the IR in a log from what else the compiler wrote to the same stream."""

import re
from collections.abc import Iterator

# The shape of LLVM's headings. Machine IR has `#` before one, and newer versions have `;`.
HEADING = r"^[ \t]*+(?:[;#][ \t]*+)?\*\*\* IR (?:Dump (?:After|Before|At Start)|Pass|Deleted)\b"
STARS = "*** IR "

_HEADING = re.compile(HEADING, re.MULTILINE)
_SOME_HEADING = re.compile(rb"I\0{0,3}R\0{0,3}(?:[ +]|%20)\0{0,3}D\0{0,3}u\0{0,3}m\0{0,3}p")
_NAME = r'(?:[-\w$.]++|"[^"\n]*+")'
_DEFINED = re.compile(rf"\n[ \t]*+(?:define\b[^@\n]*+@({_NAME})|; Preheader:)")
_COLOUR = re.compile(r"\x1b\[[\d;]*+[mK]")
_MARGIN = re.compile(r'([^"\n]{0,100}?)(?:[;#]++ *+)?\*\*\* IR Dump .*\*\*\*:?$', re.MULTILINE)
_MESSAGE = re.compile(
    r"^(?![ \t;%@!])(?:[^\n\"]{1,300}?: )?(?:warning|error|note|remark|help)(?:\[\w+\])?: .*"
    r"(?:\n[ \t]*+(?:\d*+[ \t]*+\||-->|= (?:note|help):).*"  # the excerpt, with a gutter
    r"|\n.*\n[ \t~]*+\^[~^ ]*+$)*+"  # or over a caret
    r"|^\d+ (?:warning|error)s? .*generated\.$",
    re.MULTILINE,
)
_MAY_HAVE_MESSAGES = re.compile(r"(?:warning|error|note|remark)[:\[]| generated\.")
_STATEMENT = re.compile(
    rf"[ \t]*+(?:[@%$!^]{_NAME}\s*+=|(?:define|declare|attributes|target|source_filename"
    r"|module|uselistorder)\b)"
)
_NOT_CODE = re.compile(r'"[^"]*+"|;.*')


def is_log(text: str) -> bool:
    """Functions that were copied out of a log, each once and with its heading, are plain IR."""
    found = headings(text, _HEADING)
    first = next(found, None)
    if first is None:
        return False
    if second := next(found, None):
        if "*" in (first[0].lstrip()[0], second[0].lstrip()[0]):  # these are no comments
            return True
        defined = set()
        for name in _DEFINED.finditer(text):
            if name[1] in defined or name[1] is None:
                return True
            defined.add(name[1])
    return text.find("\n# Machine code for function", first.end()) > 0


def as_printed(log: str) -> str:
    """Without what a terminal, a shell or a CI service added to each line."""
    if "\x1b" in log:
        log = _COLOUR.sub("", log)
    if " \n" in log:
        log = "\n".join([line.rstrip() for line in log.split("\n")])
    first = next(headings(log, _MARGIN), None)
    if not (first and first[1]):
        return log
    # Times differ from line to line, and an empty line has lost the margin's last space.
    margin = re.sub(r"\d+", r"\\d++", re.escape(first[1].rstrip()))
    space = first[1][len(first[1].rstrip()) :]
    return re.sub(rf"(?m)^{margin}(?:{space}|$)", "", log)


def may_be_a_log(data: bytes | bytearray) -> bool:
    """Of a file in any encoding, or of a request, before the work of decoding it."""
    return _SOME_HEADING.search(data) is not None


def headings(text: str, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Found by their stars, which is many times faster than trying the pattern on each line."""
    at = 0
    while (stars := text.find(STARS, at)) >= 0:
        if match := pattern.match(text, text.rfind("\n", 0, stars) + 1):
            yield match
        if (at := text.find("\n", stars)) < 0:
            return


def without_messages(text: str) -> str:
    """Warnings and remarks become empty lines, so that every other line keeps its number."""
    if not _MAY_HAVE_MESSAGES.search(text):
        return text
    return _MESSAGE.sub(lambda message: "\n" * message[0].count("\n"), text)


def only_ir(text: str) -> str:
    """Likewise for any line between a module's statements, such as what `make` says next."""
    return "\n".join(_statement_lines(text))


def _statement_lines(text: str) -> Iterator[str]:
    depth, goes_on = 0, False
    for line in text.split("\n"):
        if depth > 0 or goes_on or _STATEMENT.match(line) or line.lstrip().startswith(("{", "}")):
            code = _NOT_CODE.sub("", line).rstrip()
            depth = max(0, depth + sum(map(code.count, "([{")) - sum(map(code.count, ")]}")))
            goes_on = code.endswith((",", "=", "constant", "global"))
            yield line
        else:
            yield ""
