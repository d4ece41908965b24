"""Fuzzes the Rx lexer: `python -m tests.fuzz.rx_lexer -max_total_time=600`.

Any text must give tokens whose spans cut their own text out of the source, and perhaps errors.
"""

import sys

import atheris

with atheris.instrument_imports(
    include=["compiler.frontend.rx.syntax", "compiler.frontend.lookalikes"]
):
    from compiler.frontend.lookalikes import foreign_language
    from compiler.frontend.rx.report import Report
    from compiler.frontend.rx.syntax.lexer import tokenize
    from compiler.frontend.rx.syntax.outline import owners_of
    from compiler.support.diagnostics import SourceError

from compiler.support.source import clean_source

# A byte from 128 up stands for one of these, which the lexer's patterns hide from coverage.
PIECES = ["/*", "*/", "//", "\n", 'r#"', '"#', 'b"', "\\x7", "\\\n", "0x", "0b", "1e", "u32", "'a"]
PIECES += ["fn ", "impl ", "é", "\u00a0", "“", "²", "\u2028", "9" * 150, "def f():", "#include <"]


def check(data):
    pieces = (chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data)
    for source in (clean_source(data), clean_source("".join(pieces))):
        report, lines = Report(None), source.split("\n")
        foreign_language(source)
        try:
            tokens = tokenize(source, report)
        except SourceError:
            continue
        assert len(owners_of(tokens)) == len(tokens)
        for token in tokens[:-1]:
            line, column, end_line, end_column = token.span
            text = "\n".join(
                [*lines[line - 1 : end_line - 1], lines[end_line - 1][: end_column - 1]]
            )
            assert text[column - 1 :] == token.text
        assert all(error.render(source, "f.rx") for error in report.errors)


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-max_len=200"], check)
    atheris.Fuzz()
