"""Turns LLVM's assembly into rows with origins and edges, and finds each row's bytes."""

import re
from collections.abc import Callable, Iterator, Mapping
from pkgutil import resolve_name

from compiler.link.objects import CodeRow, ObjectCode
from compiler.llvm.bridge.syntax import call_arguments
from compiler.llvm.codegen.asm_text import AsmBlock, AsmFunction, AsmInstruction, Assembly
from compiler.llvm.dumps.dumped import Dumped
from compiler.llvm.dumps.origins import Source, Sources
from compiler.targets import TARGETS
from compiler.targets.target import Registers
from compiler.trace.rows import BlockRows, Edge, Listing, Row

_JUMPS = ("jmp", "jmpq", "j", "jr", "jump")
_ENDS = ("ret", "retq", "ud2", "unimp", "ebreak", "tail")
_LABEL = re.compile(r"\.LBB\d+_\d+")
_TABLE = re.compile(r"\.LJTI\d+_\d+")
_FLOATS = ("float", "double", "half")

# From an instruction's offset in its function and its text: its size, and what it writes and reads.
_Decode = Callable[[int, str], tuple[int, Registers, Registers]]


def list_assembly(
    assembly: Assembly, code: ObjectCode, sources: Sources, final: Mapping[str, Dumped] | None
) -> list[Listing]:
    """Also fills `code.rows`. Of a foreign processor we have only the `final` machine IR."""
    listers = [
        _TargetLister(function, assembly, sources, code)
        if final is None
        else _Lister(function, assembly, sources, final.get(function.name))
        for function in assembly.functions
    ]
    listings = [lister.list() for lister in listers]
    code.rows.sort(key=lambda row: row.offset)
    return listings


class _Lister:
    """For any processor: rows without registers or bytes, and the edges of the machine IR."""

    def __init__(
        self, function: AsmFunction, assembly: Assembly, sources: Sources, final: Dumped | None
    ) -> None:
        self._function, self._assembly, self._sources = function, assembly, sources
        self._name = sources.real_name(function.name)
        self._ir = sources.latest.get(self._name)
        self._ids = {block.label: sources.new_id(self._name) for block in function.blocks}
        self._numbered = {_number(label): id_ for label, id_ in self._ids.items()}
        self._successors = {_number(b.label): b.edges for b in final.blocks} if final else {}

    def list(self) -> Listing:
        ir_blocks = {block.label: block for block in self._ir.blocks} if self._ir else {}
        blocks = []
        for index, block in enumerate(self._function.blocks):
            origin = ir_blocks.get(block.ir_name)
            blocks.append(
                BlockRows(
                    self._ids[block.label],
                    block.label,
                    [self._row(instruction) for instruction in block.instructions],
                    [*dict.fromkeys(self._edges(block, index))],
                    origin.span if origin else None,
                    ((self._name, origin.id), *origin.origins) if origin else (),
                )
            )
        span = self._ir.span if self._ir else None
        return Listing(self._name, f"{self._function.spelling}:", blocks, span=span)

    def _row(self, instruction: AsmInstruction) -> Row:
        source, id_ = self._sources[instruction.line], self._sources.new_id(self._name)
        text, comment = self._assembly.resolve(instruction.text), instruction.comment
        return Row(
            id_,
            f"{text}  {self._assembly.comment} {comment}" if comment else text,
            instruction.mnemonic,
            *self._decode(instruction, id_, source),
            source.row.span if source else None,
            source.origins if source else (),
            source.row.variable if source else "",
        )

    def _decode(
        self, instruction: AsmInstruction, id_: int, source: Source | None
    ) -> tuple[Registers, Registers]:
        """The registers that it writes and reads."""
        return (), ()

    def _edges(self, block: AsmBlock, index: int) -> Iterator[Edge]:
        for label, kind in self._successors.get(_number(block.label), ()):
            if _number(label) in self._numbered:
                yield Edge(self._numbered[_number(label)], kind)


def _number(label: str) -> str:
    """`.LBB0_3` in assembly is `bb.3` in machine IR."""
    return re.split(r"[._]", label)[-1]


class _TargetLister(_Lister):
    """For a target's processor, whose instructions and calling convention we know."""

    def __init__(
        self, function: AsmFunction, assembly: Assembly, sources: Sources, code: ObjectCode
    ) -> None:
        super().__init__(function, assembly, sources, None)
        self._code = code
        self._symbol = symbol = code.symbols.get(function.name)  # a private function has none
        self._start = self._offset = start = symbol.offset if symbol else 0
        body = code.sections["text"].data[start : start + symbol.size] if symbol else b""
        target = TARGETS[code.target]
        self._abi, self._has_vectors = target.abi, target.vector is not None
        self._decoder: _Decode = resolve_name(target.llvm.decoder)(body)

    def _decode(
        self, instruction: AsmInstruction, id_: int, source: Source | None
    ) -> tuple[Registers, Registers]:
        """It also notes where the instruction's bytes are."""
        self._skip_padding(-self._offset % instruction.align)
        size, writes, reads = self._decoder(self._offset - self._start, instruction.text)
        if self._symbol:
            line = source.row.span.line if source and source.row.span else 0
            self._code.rows.append(CodeRow(self._offset, size, self._name, id_, line))
        self._offset += size
        implicit_writes, implicit_reads = self._by_convention(instruction, source)
        return writes + implicit_writes, reads + implicit_reads

    def _skip_padding(self, size: int) -> None:
        """The no-ops before an aligned loop are charged to the row above them."""
        if size and self._symbol:
            self._code.rows[-1].size += size
        self._offset += size

    def _by_convention(
        self, instruction: AsmInstruction, source: Source | None
    ) -> tuple[Registers, Registers]:
        """The registers that a call or a return uses without naming them."""
        abi = self._abi
        if instruction.mnemonic in ("ret", "retq"):
            result = self._ir.header.partition("@")[0].rstrip() if self._ir else "void"
            in_float = result.endswith((*_FLOATS, *[">"] * self._has_vectors))
            results = abi.float_results if in_float else abi.results
            return (), () if result.endswith("void") else results[:1]
        if instruction.mnemonic not in ("call", "callq", "tail", "jalr"):
            return (), ()
        arguments = call_arguments(source.row.text) if source else []
        kinds = (*_FLOATS, *["<"] * self._has_vectors)
        floats = sum(argument.startswith(kinds) for argument in arguments)
        reads = abi.arguments[: len(arguments) - floats] + abi.float_arguments[:floats]
        return abi.results + abi.float_results, reads

    def _edges(self, block: AsmBlock, index: int) -> Iterator[Edge]:
        branched = False
        for instruction in block.instructions:
            label = _LABEL.search(instruction.text)
            if label and label[0] in self._ids:
                jumps = instruction.mnemonic in _JUMPS
                yield Edge(self._ids[label[0]], "false" * branched if jumps else "true")
                branched = True
            elif instruction.mnemonic in _JUMPS and "TAILCALL" not in instruction.comment:
                yield from (Edge(self._ids[to], "table") for to in self._computed_targets(block))
        last = block.instructions[-1].mnemonic if block.instructions else ""
        if last not in _JUMPS + _ENDS and index + 1 < len(self._function.blocks):
            yield Edge(self._ids[self._function.blocks[index + 1].label], "false" * branched)

    def _computed_targets(self, block: AsmBlock) -> Iterator[str]:
        """The entries of the table that the block names, or else of any that it might use."""
        tables = self._assembly.tables
        named = [table for each in block.instructions for table in _TABLE.findall(each.text)]
        choices = [tables[named[-1]]] if named else tables.values()
        for labels in (*choices, () if named else self._assembly.taken_addresses.values()):
            yield from (label for label in labels if label in self._ids)
