"""Reads the program and its input, and prints diagnostics."""

import sys
import traceback
from pathlib import Path
from typing import NamedTuple

import typer

import compiler
from compiler.frontend.dump.text import may_be_a_log
from compiler.frontend.languages import LLVM_IR, detect_language, language_named, language_of_file
from compiler.support.diagnostics import Diagnostic, SourceError, UsageError
from compiler.support.limits import Limits
from compiler.support.options import LanguageName
from compiler.support.source import clean_source, is_bitcode, over_limit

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
    named = language_named(language) if language else language_of_file(file)
    # UTF-32 with CRLF has eight bytes for one that counts, and a log as UTF-16 little over two.
    most = {"source_bytes": 8 * limits.source_bytes + 16, "dump_bytes": 3 * limits.dump_bytes}
    data = _read(file, 1 + (most[named.size_limit] if named else max(most.values())))
    limit = named.size_limit if named else "dump_bytes" if may_be_a_log(data) else "source_bytes"
    if len(data) > most[limit]:
        say(f"{name}:1:1: error: the file is {over_limit(limits, limit)}")
        raise typer.Exit(BAD_PROGRAM)
    if is_bitcode(data):
        return Source(name, _disassemble(name, data, limits), LLVM_IR.name)
    text = clean_source(data)
    return Source(name, text, named.name if named else detect_language(text))


def _disassemble(name: str, data: bytes, limits: Limits) -> str:
    from compiler.llvm import disassemble

    try:
        return disassemble(data, limits)
    except SourceError as error:
        say(f"{name}:1:1: error: {error}")
        raise typer.Exit(BAD_PROGRAM) from None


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
