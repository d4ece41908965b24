"""Obeys the directives, and sorts labels, data and instructions into their sections."""

import re
from collections.abc import Callable
from functools import partial

from compiler.frontend.assembly.data import (
    DATA_DIRECTIVES,
    FLOAT_DIRECTIVES,
    INTEGER_DIRECTIVES,
    known_number,
)
from compiler.frontend.assembly.expressions import parse
from compiler.frontend.assembly.macros import MOST_STATEMENTS, Expander, Repetition
from compiler.frontend.assembly.names import Names
from compiler.frontend.assembly.program import Alignment, Data, Instruction, Label, Program, Section
from compiler.frontend.assembly.sections import home_of, section_directive
from compiler.frontend.assembly.statements import (
    AssemblyError,
    Statement,
    quoted,
    read_statements,
    split_operands,
    symbol_name,
)
from compiler.support.diagnostics import START, did_you_mean
from compiler.support.limits import MIB, Limits

_MOST_CODE_BYTES = 16 * MIB  # of data and padding among the instructions
_LARGEST_ALIGNMENT = 1 << 16
_SECTION_DIRECTIVES = (".text", ".data", ".bss", ".rodata", ".section")
# These tell debuggers, unwinders and dynamic linkers things that a run here does not need.
_IGNORED = re.compile(
    r"\.(?:cfi_\w+|file|loc|size|local|hidden|protected|internal|extern|addrsig(?:_sym)?"
    r"|variant_cc|func|endfunc|n?o?list|title)"
)
_OPTIONS = re.compile(r"(?:no)?(?:rvc|relax|pic|exact|csr-check)|push|pop|arch\s*,.*")


def read_program(source: str, limits: Limits) -> Program:
    return _Reader(limits).read(source)


class _Reader:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._program, self._names = limits, Program(), Names()
        self._section = self._previous = self._section_named(".text", [])
        for name in (".data", ".bss"):  # as for GNU as, these come before others of their kind
            self._section_named(name, [])
        self._pushed: list[Section] = []
        self._pic = [False]  # a stack, for `.option push`
        self._sizes = {"code": 0, "data": 0, "fixups": 0}
        self._directives: dict[str, Callable[[Statement], None]] = {
            **dict.fromkeys(DATA_DIRECTIVES, self._data),
            **dict.fromkeys(_SECTION_DIRECTIVES, self._switch),
            **dict.fromkeys((".pushsection", ".popsection", ".previous"), self._switch),
            **dict.fromkeys((".align", ".p2align", ".balign"), self._align),
            **dict.fromkeys((".set", ".equ", ".equiv", ".eqv"), self._set),
            **dict.fromkeys((".globl", ".global", ".weak"), self._export),
            **dict.fromkeys((".comm", ".lcomm"), self._common),
            **dict.fromkeys((".type", ".attribute", ".ident"), self._describe),
            ".option": self._option,
        }

    def read(self, source: str) -> Program:
        for item in Expander(self._number, self._program.defines).expand(read_statements(source)):
            statement = item.statement if isinstance(item, Repetition) else item
            try:
                if isinstance(item, Repetition):
                    self._repeat(item)
                else:
                    self._obey(statement)
            except AssemblyError as error:
                raise error.at(statement.span) from None
        self._names.finish()
        return self._program

    def _obey(self, statement: Statement) -> None:
        name = statement.name
        if statement.is_label:
            is_local = name.isascii() and name.isdigit()
            self._label(
                statement._replace(name=self._names.local_label(name) if is_local else name)
            )
        elif name[0] != ".":
            self._instruction(statement)
        elif obey := self._directives.get(name := name.lower()):
            obey(statement._replace(name=name))
        elif name in (".include", ".incbin"):
            raise AssemblyError(f"`{name}` cannot read a file here", "paste its contents in")
        elif name in (".error", ".err"):
            raise AssemblyError(f"the text reaches {quoted(statement.text)}")
        elif not _IGNORED.fullmatch(name):
            hint = did_you_mean(name, self._directives)
            raise AssemblyError(f"there is no directive {quoted(name)}", hint)

    def _list(self, statement: Statement) -> None:
        """Keep its text, which stands before the functions in the stage's listing."""
        self._program.preamble.append(
            statement.text if statement.is_label else f"  {statement.text}"
        )

    def _renamed(self, statement: Statement) -> Statement:
        operands = self._names.rewrite(
            statement.operands, statement.span, partial(self._here, statement)
        )
        return (
            statement if operands is statement.operands else statement._replace(operands=operands)
        )

    def _here(self, statement: Statement) -> str:
        name = self._names.location()
        self._label(Statement(name, "", statement.span, is_label=True))
        return name

    def _number(self, text: str) -> int:
        statement = Statement("", text, START)
        return known_number(self._renamed(statement).operands, self._program)

    def _check_new(self, name: str) -> None:
        if label := self._program.labels.get(name):
            line = label.statement.span.line
        elif name in self._program.equates:
            line = self._program.equates[name][1].line
        else:
            return
        raise AssemblyError(f"{quoted(name)} is already defined at line {line}")

    def _label(self, statement: Statement) -> None:
        name, section = symbol_name(statement.name), self._section
        self._check_new(name)
        label = self._program.labels[name] = Label(name, statement, section, section.size)
        self._program.learn_of(name)
        self._add(label)

    def _instruction(self, statement: Statement) -> None:
        if self._section.home != "text":
            where = f"{quoted(statement.name)} is in the section {quoted(self._section.name)}"
            hint = (
                "write `.text` before instructions, a dot before a directive, a colon after a label"
            )
            raise AssemblyError(f"{where}, which cannot hold code", hint)
        self._section.pieces.append(Instruction(self._renamed(statement), self._pic[-1]))

    def _add(self, piece: Label | Data | Alignment, size: int = 0) -> None:
        section = self._section
        if section.home == "nowhere":
            return
        section.pieces.append(piece)
        section.size += size
        if section.home == "text":
            self._charge("code", size, _MOST_CODE_BYTES, "bytes of data and padding in the code")
            return
        self._charge("data", size, self._limits.heap_bytes, "bytes of data (heap_bytes)")
        self._list(piece.statement)

    def _charge(self, account: str, amount: int, limit: int, what: str) -> None:
        self._sizes[account] += amount
        if self._sizes[account] > limit:
            raise AssemblyError(f"this takes the program over the limit of {limit:,} {what}")

    def _read_data(self, statement: Statement) -> Data:
        if statement.name not in FLOAT_DIRECTIVES:
            statement = self._renamed(statement)
        data = DATA_DIRECTIVES[statement.name](statement, self._program)
        if self._section.home == "bss" and (data.fixups or any(data.contents)):
            where = quoted(self._section.name)
            raise AssemblyError(f"the section {where} holds only zeros", "use `.data`")
        return data

    def _data(self, statement: Statement) -> None:
        if self._section.home == "nowhere":
            return
        operands = split_operands(statement.operands) if "." in statement.operands else []
        if statement.name in INTEGER_DIRECTIVES and len(operands) > 1:
            for operand in operands:  # `.` moves on with each of them
                self._data(statement._replace(operands=operand))
            return
        data = self._read_data(statement)
        self._add(data, data.size)

    def _repeat(self, repetition: Repetition) -> None:
        if self._section.home == "nowhere":
            return
        parts, size, fixups = [], 0, []
        for statement in repetition.body:
            try:
                parts.append(part := self._read_data(statement))
            except AssemblyError as error:
                raise error.at(statement.span) from None
            fixups += [each._replace(offset=size + each.offset) for each in part.fixups]
            size += part.size
        count = repetition.copies
        self._charge("fixups", len(fixups) * count, MOST_STATEMENTS, "repeated addresses")
        lines = "; ".join([str(count), *(part.statement.text for part in parts), ".endr"])
        whole = Data(repetition.statement._replace(operands=lines), b"", count, tuple(fixups))
        self._add(whole, size * count)  # which refuses too many bytes before they are made
        contents = b"".join(part.contents * part.copies for part in parts)
        self._section.pieces[-1] = whole._replace(contents=contents, copies=count if size else 0)

    def _align(self, statement: Statement) -> None:
        statement = self._renamed(statement)
        first, fill, most, *_ = [*split_operands(statement.operands), "", "", ""]
        boundary = known_number(first, self._program)
        if statement.name != ".balign":
            boundary = 1 << boundary if 0 <= boundary < 64 else -1
        if not 0 <= boundary <= _LARGEST_ALIGNMENT or boundary.bit_count() > 1:
            raise AssemblyError(
                f"an alignment must be a power of two, up to {_LARGEST_ALIGNMENT:,} bytes",
                "`.align 3` and `.balign 8` both align to 8 bytes",
            )
        byte = known_number(fill, self._program) & 0xFF if fill else None
        skip = known_number(most, self._program) if most else 0
        alignment, section = Alignment(statement, boundary or 1, byte, skip), self._section
        section.align = max(section.align, boundary)
        self._add(
            alignment, boundary if section.home == "text" else alignment.padding(section.size)
        )

    def _section_named(self, name: str, attributes: list[str]) -> Section:
        if name not in self._program.sections:
            self._program.sections[name] = Section(name, home_of(name, attributes))
        return self._program.sections[name]

    def _switch(self, statement: Statement) -> None:
        name, attributes = statement.name, []
        if name in (".section", ".pushsection"):
            name, *attributes = split_operands(statement.operands) or [""]
            if not name:
                raise AssemblyError(f"`{statement.name}` needs a section's name")
        elif statement.operands not in ("", "0"):
            raise AssemblyError(f"`{name}` takes no operand here")
        if name == ".popsection" and not self._pushed:
            raise AssemblyError("this `.popsection` has no `.pushsection`")
        if statement.name == ".pushsection":
            self._pushed.append(self._section)
        if name == ".popsection":
            self._enter(self._pushed.pop())
        elif name == ".previous":
            self._enter(self._previous)
        else:
            self._enter(self._section_named(name.strip('"'), attributes))

    def _enter(self, section: Section) -> None:
        if section is not self._section and section.home not in ("text", "nowhere"):
            self._program.preamble.append(f"  {section_directive(section)}")
        self._previous, self._section = self._section, section

    def _set(self, statement: Statement) -> None:
        spelling, _, text = (part.strip() for part in statement.operands.partition(","))
        name, program = symbol_name(spelling), self._program
        if name == ".":
            raise AssemblyError("the location `.` cannot be set here", "use `.zero` or `.balign`")
        text = self._renamed(statement._replace(operands=text)).operands
        expression = parse(text)
        number = program.number(expression)
        if name in program.equates and statement.name in (".set", ".equ"):
            name = spelling = self._names.redefine(name)
        self._check_new(name)
        program.equates[name] = (expression if number is None else number, statement.span)
        program.learn_of(name)
        self._list(statement._replace(operands=f"{spelling}, {text}"))

    def _export(self, statement: Statement) -> None:
        names = [symbol_name(each) for each in split_operands(statement.operands) or [""]]
        self._program.exported.update(names)
        if statement.name == ".weak":
            self._program.weak |= dict.fromkeys(names)
        self._list(statement)

    def _common(self, statement: Statement) -> None:
        """`.comm name, size[, alignment]` reserves zeros without leaving the current section."""
        name, size, boundary, *_ = [*split_operands(statement.operands), "", "", ""]
        current, previous, span = self._section, self._previous, statement.span
        self._enter(self._section_named(".bss.common", []))
        self._align(Statement(".balign", boundary or "16", span))
        self._label(Statement(name, "", span, is_label=True))
        self._data(Statement(".zero", size, span))
        self._enter(current)
        self._previous = previous

    def _describe(self, statement: Statement) -> None:
        first, *rest = split_operands(statement.operands) or [""]
        if statement.name == ".ident":
            self._program.producers.append(first.strip('"'))
        elif statement.name == ".type" and rest and "func" in rest[0].lower():
            self._program.functions.add(symbol_name(first))
        elif statement.name == ".attribute" and first in ("arch", "5", "Tag_RISCV_arch"):
            self._program.architecture = statement._replace(operands="".join(rest).strip('"'))
            return
        else:
            return
        self._list(statement)

    def _option(self, statement: Statement) -> None:
        option, stack = statement.operands, self._pic
        if not _OPTIONS.fullmatch(option):
            raise AssemblyError(f"there is no `.option` {quoted(option)}")
        if option == "push":
            stack.append(stack[-1])
        elif option == "pop" and len(stack) == 1:
            raise AssemblyError("this `.option pop` has no `.option push`")
        elif option == "pop":
            stack.pop()
        elif option in ("pic", "nopic"):
            stack[-1] = option == "pic"
            if len(stack) == 1:
                self._list(statement)
