"""Prepares pasted IR for LLVM's pipeline: valid, free of assembly, and aimed at our target."""

import re
from pkgutil import resolve_name
from typing import NamedTuple

from compiler.driver.context import Context
from compiler.frontend.llvm_ir import linkage, vocabulary
from compiler.frontend.llvm_ir.assembly import ASSEMBLY_REFUSED
from compiler.frontend.llvm_ir.mistakes import explained
from compiler.frontend.llvm_ir.repair import rename_labels, repair
from compiler.frontend.llvm_ir.screening import check_limits
from compiler.frontend.llvm_ir.target import WINDOWS_TRIPLES, has_short_wchar
from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.ir.runtime_names import IN_THE_RUNTIME
from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import LlvmError, run
from compiler.llvm.bridge.syntax import (
    NAME,
    STRING,
    call_arguments,
    count_mentions,
    make_local,
    substitute,
    with_target,
)
from compiler.llvm.dumps.ir_dumps import DEFINITION
from compiler.llvm.optimizer.debug_metadata import without_debug_info
from compiler.llvm.optimizer.portability import triple_of, why_unrunnable
from compiler.llvm.optimizer.positions import diagnose, find
from compiler.llvm.processors import target_lines
from compiler.support.diagnostics import Diagnostic, SourceError
from compiler.support.options import target_of_triple
from compiler.support.processor import processor_of
from compiler.targets import TARGETS

# LLVM drops debug information of a version that it does not know; the numbers must be ours alone.
_DEBUG_VERSION = re.compile(r'(?<="Debug Info Version", i32 )3')
_OLD_INRANGE = r"(?<=, )inrange(?= i\d)"  # how clang before 19 points into a vtable
_ASSEMBLY = re.compile(
    rf'(?P<hit> asm(?: (?:sideeffect|alignstack|inteldialect|unwind))* "[^"])|{STRING}'
)
_LAYOUT = re.compile(r'(?m)^target datalayout = ".+"')
_PROCESSOR = r' "(?:target-cpu|target-features|tune-cpu|probe-stack)"="[^"]*"'
_NEEDS_A_C_LIBRARY = r" (?:ssp|sspstrong|sspreq|nonlazybind)(?![\w(])"
_COPY = re.compile(rf"(?m)^(?:define |@({NAME}) = )(?={linkage.COPY} (?:[^@\n]*@({NAME})\()?)\w+")


class Admitted(NamedTuple):
    text: str  # in LLVM's own spelling, every value and block named
    source: str  # the user's, with the names that `text` has
    unrunnable: str
    long_bytes: int  # of C's `long`, where the text was made


def admit(source: str, ctx: Context, *, from_clang: bool = False) -> Admitted:
    try:
        cursor = Cursor(source, ctx.limits)
        check_limits(cursor)
        source = rename_labels(source, cursor)
        text = without_debug_info(source) if from_clang else _read(source, ctx)
    except SourceError as error:
        raise explained(error, source) from None
    if " asm " in text and any(match["hit"] for match in _ASSEMBLY.finditer(text)):
        raise SourceError(Diagnostic(ASSEMBLY_REFUSED, find(source, r'\basm\b[\sa-z]*"[^"]')))
    unrunnable = why_unrunnable(text, TARGETS[ctx.options.target], has_short_wchar(cursor))
    long_bytes = 4 if re.match(WINDOWS_TRIPLES, triple_of(text)) else ctx.target.word_bytes
    text = _retarget(text, source, ctx)
    text = re.sub(r"(?m)^(?:![a-zA-Z_.\\$-].*|source_filename .*)\n", "", text)
    text = make_local(_keep_copies(_plain_sections(text)))
    return Admitted(_name_everything(_normal_main(text)), source, unrunnable, long_bytes)


def _read(source: str, ctx: Context) -> str:
    if "\0" in source:  # LLVM would take it for the end, even in a comment
        raise SourceError(Diagnostic("the text contains a NUL character", find(source, "\0")))
    try:
        return _reprint(source, incomplete=False)
    except SourceError as error:
        try:
            repaired = repair(source, ctx.limits)
        except SourceError:
            raise error from None
        if repaired == (source, []):
            raise
    text = _reprint(repaired.text, incomplete=True)
    ctx.diagnostics += repaired.notices
    return text


def _reprint(source: str, *, incomplete: bool) -> str:
    text = substitute(_OLD_INRANGE, " " * len("inrange"), _DEBUG_VERSION.sub("0", source))
    try:
        (output,) = run(tasks.reprint(text, incomplete=incomplete))
    except LlvmError as error:
        raise SourceError(diagnose(str(error), source)) from error
    return output.result.decode(errors="replace")


def _retarget(text: str, source: str, ctx: Context) -> str:
    def notice(message: str, pattern: str) -> None:
        ctx.diagnostics.append(Diagnostic(message, find(source, pattern), "notice"))

    processor, triple = processor_of(ctx.options), triple_of(text)
    target, ours = processor.target, processor.triple
    if triple not in ("", ours) and not (target and target_of_triple(triple) == target.name):
        notice(f"the triple `{triple}` was replaced by `{ours}`", "target triple")
    layout = _LAYOUT.search(text)
    if layout and (not triple or '"E' in layout[0]) and layout[0] not in target_lines(processor):
        message = (
            f"the data layout was replaced by that of `{ours}`, which may change what passes do"
        )
        notice(f"{message}: choose a `triple` that has this one", "target datalayout")
    if re.search(_PROCESSOR, text) and processor.is_baseline:
        notice("the attributes that choose a processor were dropped", _PROCESSOR)
    if re.search(r"(?m)^attributes .* optnone", text):
        notice("`optnone`, and the `noinline` that comes with it, were dropped", r"\boptnone\b")
    if target:  # C's calling convention serves as well as any, when the whole program changes to it
        lacking = rf" (?:{resolve_name(target.llvm.lacking_conventions)})(?= )"
        hits = (match["hit"] for match in re.finditer(rf"(?P<hit>{lacking})|{STRING}", text))
        if convention := next(filter(None, hits), "").strip():
            message = f"the calling convention `{convention}`, which {target.name} lacks,"
            notice(f"{message} was replaced by C's", re.escape(convention))
            text = substitute(lacking, "", text)
    text = re.sub(r"(?m)^(?:attributes #|; Function Attrs:).*", _tidy_attributes, text)
    return with_target(text, target_lines(processor))


def _tidy_attributes(match: re.Match[str]) -> str:
    line = re.sub(f"{_PROCESSOR}|{_NEEDS_A_C_LIBRARY}", "", match[0])
    if " optnone" in line:
        line = re.sub(r" (?:optnone|noinline)\b", "", line)
    return line.replace("= { }", '= { "phiscope" }')  # a group may not be empty


def _plain_sections(text: str) -> str:
    """LLVM prints the names of sections and their groups unescaped, so a name could add lines to
    the assembly. Groups and common symbols only matter between objects, and there is just one.
    """
    if " comdat" in text:
        groups = rf"(?m:^\${NAME} = comdat .*\n)|,? comdat(?:\(\${NAME}\))?(?=[ ,\n])"
        text = substitute(groups, "", text)
    if "= common " in text:
        text = substitute(r"(?<== )common ", "weak ", text)
    if " section " not in text:
        return text
    return re.sub(
        rf"(?<= section )({STRING})|{STRING}",
        lambda match: _elf_section(match[0]) if match[1] else match[0],
        text,
    )


def _elf_section(quoted: str) -> str:
    if re.fullmatch(vocabulary.FOREIGN_CONSTRUCTORS, quoted[1:-1]):
        return '".init_array"'
    if re.fullmatch(vocabulary.FOREIGN_DESTRUCTORS, quoted[1:-1]):
        return '".fini_array"'
    return quoted.replace("\\", "_")


def _keep_copies(text: str) -> str:
    """LLVM emits no `available_externally` body, but a whole program has no other to link with."""
    if linkage.COPY not in text or not re.search(r"(?m)^define [^@\n]*@main\(", text):
        return text
    mentions = count_mentions(text)

    def keep(head: re.Match[str]) -> str:
        name = head[1] or head[2]
        needed = mentions[name] > 1 and name not in IN_THE_RUNTIME
        return head[0].removesuffix(linkage.COPY) + "linkonce_odr" if needed else head[0]

    return _COPY.sub(keep, text)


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
