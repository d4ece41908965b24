"""Turns LLVM's assembly into rows with origins and edges, and finds each row's bytes."""

import re
from collections.abc import Callable, Iterator
from pkgutil import resolve_name

from compiler.link.objects import CodeRow, ObjectCode
from compiler.llvm.bridge.syntax import call_arguments
from compiler.llvm.codegen.asm_text import AsmBlock, AsmFunction, AsmInstruction, Assembly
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


def list_assembly(assembly: Assembly, code: ObjectCode, sources: Sources) -> list[Listing]:
    """Also fills `code.rows`."""
    listings = [
        _Lister(function, assembly, code, sources).list() for function in assembly.functions
    ]
    code.rows.sort(key=lambda row: row.offset)
    return listings


class _Lister:
    def __init__(
        self, function: AsmFunction, assembly: Assembly, code: ObjectCode, sources: Sources
    ) -> None:
        self._function, self._assembly = function, assembly
        self._code, self._sources = code, sources
        self._name = sources.real_name(function.name)
        self._ir = sources.latest.get(self._name)
        self._ids = {block.label: sources.new_id(self._name) for block in function.blocks}
        self._symbol = symbol = code.symbols.get(function.name)  # a private function has none
        self._start = self._offset = start = symbol.offset if symbol else 0
        body = code.sections["text"].data[start : start + symbol.size] if symbol else b""
        target = TARGETS[code.target]
        self._abi, self._has_vectors = target.abi, target.vector is not None
        self._decode: _Decode = resolve_name(target.llvm.decoder)(body)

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
        source = self._sources[instruction.line]
        id_, span = self._sources.new_id(self._name), source.row.span if source else None
        self._skip_padding(-self._offset % instruction.align)
        size, writes, reads = self._decode(self._offset - self._start, instruction.text)
        if self._symbol:
            line = span.line if span else 0
            self._code.rows.append(CodeRow(self._offset, size, self._name, id_, line))
        self._offset += size
        implicit_writes, implicit_reads = self._by_convention(instruction, source)
        text = self._assembly.resolve(instruction.text)
        return Row(
            id_,
            f"{text}  # {instruction.comment}" if instruction.comment else text,
            instruction.mnemonic,
            writes + implicit_writes,
            reads + implicit_reads,
            span,
            source.origins if source else (),
            source.row.variable if source else "",
        )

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
