"""Any text must give a diagnostic, or an object whose symbols and relocations lie inside it."""

from unittest.mock import patch

from compiler import Options, compile
from compiler.backend.riscv.assembler.forms import PSEUDO, REAL
from compiler.support.limits import MIB, Limits
from compiler.support.source import clean_source
from tests.assembly.test_encodings import TEXTS
from tests.assembly.test_reading import ERRORS
from tests.fuzz.mutation import Mutator
from tests.fuzz.support import check_listing, check_outcome, files, strings

_LIMITS = Limits(heap_bytes=MIB)  # or making zeros would take most of the time
_SAMPLES = dict(
    zip(
        "dsDSmaihuzlrcp",
        [
            "a0",
            "t1",
            "fa0",
            "f9",
            "8(sp)",
            "(a1)",
            "-4",
            "3",
            "0x10",
            "5",
            "1b",
            "rtz",
            "frm",
            "rw",
        ],
        strict=True,
    )
)
_OPERANDS = [
    "?",
    "-?",
    "~?",
    "(?)",
    "? + main",
    "main - .",
    ". - 1b",
    "1f",
    "? << 32",
    "'a'",
    '"s"',
]
_OPERANDS += [f"%{name}(?)" for name in ("hi", "lo", "pcrel_hi", "pcrel_lo", "got_pcrel_hi")]


def seeds():
    lines = [
        f"1: {op} {', '.join(_SAMPLES[letter] for letter in form)}\n"
        for op, forms in (*REAL.items(), *PSEUDO.items())
        for form in forms
        if _SAMPLES.keys() >= set(form)
    ]
    texts = ["main:\n" + "".join(lines[at : at + 8]) for at in range(0, len(lines), 8)]
    slow = ("limit of 200,000", "characters", "limit of 1,000,000")
    texts += [f"main: nop\n{line}\n" for line, why, _ in ERRORS if not why.startswith(slow)]
    texts += [text for text in strings("tests/assembly/*.py") if "main:" in text]
    texts += [text.replace("1018", "18") for text in TEXTS.values()] * 10
    return texts + files("examples/**/*.s", "../shared/cases/*/*.s", "compiler/link/start/r*.s") * 3


def mutator(seeds):
    return Mutator(seeds, _OPERANDS)


@patch("compiler.frontend.assembly.macros.MOST_STATEMENTS", 5000)  # the real limit takes seconds
def check(text):
    source, options = clean_source(text), Options(xlen=(None, 32, 64, 64)[len(text) % 4])
    result = compile(source, options, language="asm", limits=_LIMITS)
    check_outcome(result, source)
    if result.ok:
        sections = result.code.sections
        assert all(
            each.offset + 4 <= sections[each.section].size for each in result.code.relocations
        )
        assert all(each.section in sections for each in result.code.symbols.values())
        for listing in result.trace.listings("asm"):
            check_listing(listing)
