"""Makes pasted IR fit for LLVM's lane: valid, free of assembly, and aimed at one of our targets."""

import re
from typing import NamedTuple

from compiler.context import Context
from compiler.diagnostics import Diagnostic, SourceError
from compiler.irtext.assembly import ASSEMBLY_REFUSED
from compiler.irtext.mistakes import explained
from compiler.irtext.screening import screen
from compiler.irtext.target import NARROW_TRIPLES
from compiler.llvm import tasks
from compiler.llvm.ir_dumps import DEFINITION
from compiler.llvm.positions import diagnose, find
from compiler.llvm.process import LlvmError, run
from compiler.llvm.syntax import NAME, STRING, call_arguments, make_local, substitute, with_target

# LLVM drops debug information of a version that it does not know; the numbers must be ours alone.
_DEBUG_VERSION = re.compile(r'(?<="Debug Info Version", i32 )3')
_OLD_INRANGE = r"(?<=, )inrange(?= i\d)"  # how clang before 19 points into a vtable
_ASSEMBLY = re.compile(
    rf'(?P<hit> asm(?: (?:sideeffect|alignstack|inteldialect|unwind))* "[^"])|{STRING}'
)
_PROCESSOR = r' "(?:target-cpu|target-features|tune-cpu|probe-stack)"="[^"]*"'
_NEEDS_A_C_LIBRARY = r" (?:ssp|sspstrong|sspreq|nonlazybind)(?![\w(])"
_NARROW_POINTERS = re.compile(r'^target datalayout = "(?:E|.*-p0?:(?!64))', re.MULTILINE)
_NARROW_TRIPLE = re.compile(rf'^target triple = "(?:{NARROW_TRIPLES})', re.MULTILINE)


class Admitted(NamedTuple):
    text: str  # in LLVM's own spelling, every value and block named
    unrunnable: str


def admit(source: str, ctx: Context) -> Admitted:
    try:
        screen(source, ctx.limits)
        text = _reprint(source)
    except SourceError as error:
        raise explained(error, source) from None
    if any(match["hit"] for match in _ASSEMBLY.finditer(text)):
        raise SourceError(Diagnostic(ASSEMBLY_REFUSED, find(source, r'\basm\b[\sa-z]*"[^"]')))
    foreign = _NARROW_POINTERS.search(text) or _NARROW_TRIPLE.search(text)
    unrunnable = (
        "the program cannot run in LLVM's lane: it was written for 32-bit pointers or another"
        " byte order, and both targets are 64-bit and little-endian"
    )
    text = _retarget(text, source, ctx)
    text = re.sub(r"(?m)^(?:![a-zA-Z_.\\$-].*|source_filename .*)\n", "", text)
    text = make_local(_plain_sections(text))
    return Admitted(_name_everything(_normal_main(text)), unrunnable if foreign else "")


def _reprint(source: str) -> str:
    if "\0" in source:  # LLVM would take it for the end, even in a comment
        raise SourceError(Diagnostic("the text contains a NUL character", find(source, "\0")))
    text = substitute(_OLD_INRANGE, " " * len("inrange"), _DEBUG_VERSION.sub("0", source))
    try:
        (output,) = run(tasks.reprint(text))
    except LlvmError as error:
        raise SourceError(diagnose(str(error), source)) from error
    return output.result.decode(errors="replace")


def _retarget(text: str, source: str, ctx: Context) -> str:
    def notice(message: str, pattern: str) -> None:
        ctx.diagnostics.append(Diagnostic(message, find(source, pattern), "notice"))

    ours = tasks.MACHINES[ctx.options.target].triple
    triple = re.search(r'(?m)^target triple = "(.+)"', text)
    if triple and triple[1].replace("-pc-", "-unknown-") != ours:
        notice(f"the triple `{triple[1]}` was replaced by `{ours}`", "target triple")
    if re.search(_PROCESSOR, text):
        notice("the attributes that choose a processor were dropped", _PROCESSOR)
    if re.search(r"(?m)^attributes .* optnone", text):
        notice("`optnone`, and the `noinline` that comes with it, were dropped", r"\boptnone\b")
    text = re.sub(r"(?m)^(?:attributes #|; Function Attrs:).*", _tidy_attributes, text)
    return with_target(text, tasks.target_lines(ctx.options.target))


def _tidy_attributes(match: re.Match[str]) -> str:
    line = re.sub(f"{_PROCESSOR}|{_NEEDS_A_C_LIBRARY}", "", match[0])
    if " optnone" in line:
        line = re.sub(r" (?:optnone|noinline)\b", "", line)
    return line.replace("= { }", '= { "phiscope" }')  # a group may not be empty


def _plain_sections(text: str) -> str:
    """LLVM prints the names of sections and their groups unescaped, so a name could add lines to
    the assembly. Groups and common symbols only matter between objects, and there is just one.
    """
    text = substitute(
        rf"(?m:^\${NAME} = comdat .*\n)|,? comdat(?:\(\${NAME}\))?(?=[ ,\n])", "", text
    )
    text = substitute(r"(?<== )common ", "weak ", text)
    return re.sub(
        rf"(?<= section )({STRING})|{STRING}",
        lambda match: match[0].replace("\\", "_") if match[1] else match[0],
        text,
    )


def _normal_main(text: str) -> str:
    """The runtime calls `main` from outside, and takes its result for the exit status."""

    def rewrite(definition: re.Match[str]) -> str:
        if definition[1] != "main":
            return definition[0]
        body = re.sub(r"(?m)^define (?:internal|private) ", "define dso_local ", definition[0])
        if "void @main(" not in body.partition("{\n")[0]:
            return body
        return body.replace("void @main(", "i32 @main(", 1).replace("\n  ret void", "\n  ret i32 0")

    return DEFINITION.sub(rewrite, text)


def _name_everything(text: str) -> str:
    """`%7` becomes `%v7`, which no pass renumbers, and each entry block gets its label."""
    prefix = "v"
    while re.search(rf"(?m)(?:%|^){re.escape(prefix)}\d", text):
        prefix += "_"

    def label_entry(definition: re.Match[str]) -> str:
        head, brace, body = definition[0].partition(" {\n")
        if re.match(rf"{NAME}:", body):
            return definition[0]
        parameters = call_arguments(head.rpartition("\n")[2])
        number = sum(bool(re.search(r"%\d+$", parameter)) for parameter in parameters)
        return f"{head}{brace}{number}:\n{body}"

    return substitute(r"(?m:(?<=%)(?=\d)|^(?=\d+:))", prefix, DEFINITION.sub(label_entry, text))
