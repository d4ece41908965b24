"""Reads the program and its input, and prints diagnostics."""

import sys
import traceback
from pathlib import Path
from typing import NamedTuple

import typer

import compiler
from compiler.frontend.languages import detect_language, language_named
from compiler.support.diagnostics import Diagnostic, UsageError
from compiler.support.limits import Limits
from compiler.support.options import LanguageName
from compiler.support.source import clean_source

BAD_PROGRAM, BAD_USAGE, OUR_BUG = 1, 2, 70


class Source(NamedTuple):
    name: str
    text: str
    language: LanguageName


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _read(file: str, most: int) -> bytes:
    try:
        with open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-") as stream:
            return stream.read(most)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None


def read_source(file: str, limits: Limits, language: LanguageName | None = None) -> Source:
    name = "<stdin>" if file == "-" else file
    most = 8 * limits.source_bytes + 16  # UTF-32 with CRLF has eight bytes for one that counts
    data = _read(file, most + 1)
    if len(data) > most:
        say(f"{name}:1:1: error: the file is over the source limit of {limits.source_bytes} bytes")
        raise typer.Exit(BAD_PROGRAM)
    text = clean_source(data)
    return Source(name, text, language_named(language or detect_language(text, file)).name)


def read_input(limits: Limits) -> bytes:
    """All of standard input, unless that is a terminal."""
    data = b"" if sys.stdin.isatty() else _read("-", limits.stdin_bytes + 1)
    if len(data) > limits.stdin_bytes:
        raise UsageError(f"the input is over the input limit of {limits.stdin_bytes} bytes")
    return data


def write_file(path: Path | None, data: bytes, executable: bool = False) -> None:
    if path is None or str(path) == "-":
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        path.write_bytes(data)
        if executable and path.is_file():
            path.chmod(path.stat().st_mode | 0o111)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def show_diagnostics(diagnostics: list[Diagnostic], source: Source) -> None:
    for diagnostic in diagnostics:
        if diagnostic.severity == "notice":
            line, column, *_ = diagnostic.span
            say(f"{source.name}:{line}:{column}: notice: {diagnostic.message}")
            if diagnostic.advice:
                say(f"  = help: {diagnostic.advice}")
        else:
            say(diagnostic.render(source.text, source.name))


def require_success(compilation: "compiler.Compilation", source: Source) -> None:
    show_diagnostics(compilation.diagnostics, source)
    try:
        compilation.check()
    except compiler.SourceError:
        raise typer.Exit(BAD_PROGRAM) from None
    except compiler.StageError as error:
        if not error.failure.ids:
            traceback.print_exception(error.__cause__)
        say(f"error: the stage {error}")
        raise typer.Exit(OUR_BUG) from None
