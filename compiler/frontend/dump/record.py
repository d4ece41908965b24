"""The language's record."""

from dataclasses import replace

from compiler.frontend.dump.text import HEADING
from compiler.frontend.language import Language, Style

_START = 1 << 18  # characters, in which the first module says what it was made for


def log_of(ir: Language) -> Language:
    heading: tuple[str, Style] = (r"[;#]?\s*\*\*\* IR .*?\*\*\*:?", "string")
    return Language(
        name="dump",
        manual=(("", "dumps"),),
        title="Pass log",
        suffixes=(".log",),
        sign=HEADING,
        is_log=True,
        pointer_bytes=lambda log: ir.pointer_bytes(log[:_START]),
        highlighting=replace(ir.highlighting, rules=(heading, *ir.highlighting.rules)),
        portable=False,
        size_limit="dump_bytes",
    )
