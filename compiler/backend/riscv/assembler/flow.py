"""Finds the functions and basic blocks in the code, which the text does not mark."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.layout import Item
from compiler.frontend.assembly.expressions import Expression, symbols_in
from compiler.frontend.assembly.program import Data, Label, Program
from compiler.frontend.assembly.statements import AssemblyError

_NEVER_RETURN = ("exit", "_exit", "_Exit", "abort", "longjmp", "__assert_fail", "rx.fault.")
_MOST_CASES = 1_000_000  # in all: each jump through a register may go to each of many labels


class Transfer(NamedTuple):
    """How an instruction passes control, and to which label if it names one."""

    kind: Literal["", "branch", "jump", "call", "return", "trap"] = ""
    label: str = ""

    @property
    def goes_on(self) -> bool:
        return self.kind in ("", "branch", "call")


@dataclass(eq=False)
class Block:
    items: list[Item] = field(default_factory=list)  # first its labels
    successors: list[tuple["Block", str]] = field(default_factory=list)  # with the edges' labels


@dataclass(eq=False)
class Function:
    label: Label | None  # None for code above the first label
    items: list[Item]
    blocks: list[Block] = field(default_factory=list)


class Flow:
    def __init__(self, program: Program, items: list[Item]) -> None:
        self._program = program
        self._places = {
            each.piece.name: n for n, each in enumerate(items) if isinstance(each.piece, Label)
        }
        self._items = items
        self._at = {item.offset: item for item in reversed(items)}  # the first at each offset
        self.transfers = {item: self._transfer(item) for item in items}
        self._tables: dict[str, list[str]] = {}  # the code that the data after a label points to
        self.mentioned = self._find_mentions()
        self._in_tables = {name for table in self._tables.values() for name in table}
        starts = sorted(self._function_starts())
        self.functions = [
            Function(
                piece if isinstance(piece := items[start].piece, Label) else None, items[start:end]
            )
            for start, end in zip(starts, [*starts[1:], len(items)], strict=False)
        ]
        self._case_count = 0
        for function in self.functions:
            self._split(function)

    def is_external(self, label: str) -> bool:
        return bool(label) and label[0] != "\0" and label not in self._places

    def _label_of(self, expression: Expression) -> str:
        """It may be an alias's, or at some distance from another label."""
        if isinstance(expression, str) and expression not in self._program.equates:
            return expression
        number, addresses = self._program.value(expression)
        address = next(iter(addresses), "")
        if isinstance(address, str):
            return address
        if getattr(address, "home", "") != "text":
            return ""
        item = self._at.get(getattr(address, "start", 0) + number)
        name = f"\0{item.offset}" if item else ""
        return item.piece.name if item and isinstance(item.piece, Label) else name

    def _transfer(self, item: Item) -> Transfer:
        if not item.steps:
            return Transfer("trap" if isinstance(item.piece, Data) else "")
        first, last = item.steps[0], item.steps[-1]
        if last.op in isa.BRANCHES:
            return Transfer("branch", self._label_of(last.value))
        if last.op not in ("jal", "jalr"):
            return Transfer("trap" if last.op in ("unimp", "ebreak") else "")
        label = self._label_of(first.value) if first.op != "jalr" else ""
        if last.defs != (isa.ZERO,):
            return Transfer("call", label)
        return Transfer("return" if first.uses == (isa.RA,) else "jump", label)

    def _find_mentions(self) -> set[str]:
        """Every symbol that an operand has. Those in data also go into `_tables`."""
        names = {
            name for item in self._items for step in item.steps for name in symbols_in(step.value)
        }
        names.update(
            name for value, _ in self._program.equates.values() for name in symbols_in(value)
        )
        for section in self._program.sections.values():
            table: list[str] = []
            for piece in section.pieces:
                if isinstance(piece, Label):
                    table = self._tables[piece.name] = []
                for fixup in piece.fixups if isinstance(piece, Data) else ():
                    symbols = symbols_in(fixup.expression)
                    names.update(symbols)
                    table += [name for name in symbols[:1] if name in self._places]
        return names

    def _function_starts(self) -> set[int]:
        """A function is exported, declared or called; or nothing around it leads into it."""
        program, items, places = self._program, self._items, self._places
        called = {each.label for each in self.transfers.values() if each.kind == "call"}
        tailed = {
            self.transfers[i].label for i in items if i.steps and i.piece.statement.name == "tail"
        }
        names = program.exported | program.functions | called | tailed | {"main"}
        starts = {places[name] for name in names if name in places}
        sure = sorted(starts)
        # Where blocks have `.L` labels, as compilers give them, a jump to another is a tail call.
        has_local_labels = any(name.startswith(".L") and "$" not in name for name in places)
        crossings = [0] * (len(items) + 1)
        for index, item in enumerate(items):
            kind, label = self.transfers[item]
            is_tail_call = kind == "jump" and has_local_labels and not label.startswith(".")
            to = places.get(label) if kind in ("branch", "jump") and not is_tail_call else None
            if to is not None and bisect_right(sure, to) == bisect_right(sure, index):
                crossings[min(index, to) + 1] += 1
                crossings[max(index, to) + 1] -= 1
        is_open = has_computed_jump = is_started = False
        for index, (item, crossed) in enumerate(zip(items, accumulate(crossings), strict=False)):
            piece, transfer = item.piece, self.transfers[item]
            if isinstance(piece, Label) and not (is_open or crossed or piece.name[0] == "."):
                is_case = (
                    has_computed_jump and piece.name in self._in_tables and not has_local_labels
                )
                starts.update([] if is_case else [index])
            if index in starts:
                is_open, has_computed_jump, is_started = True, False, True
            if not is_started and item.size and (item.steps or isinstance(piece, Data)):
                starts.add(0)
                is_started = True
            if item.steps or isinstance(piece, Data):
                stops = transfer.label.startswith(_NEVER_RETURN) or has_local_labels
                is_open = transfer.goes_on and not (transfer.kind == "call" and stops)
                has_computed_jump |= transfer == Transfer("jump")
        return self._without_empty(starts)

    def _without_empty(self, starts: set[int]) -> set[int]:
        """Of several labels at one place, `main` or else the first names the function. Labels and
        padding above the first function belong to it.
        """
        kept: dict[int, int] = {}
        for index in sorted(starts):
            item = self._items[index]
            if item.offset not in kept or item.piece.statement.name == "main":
                kept[item.offset] = index
        return set(kept.values())

    def _split(self, function: Function) -> None:
        own = {item.piece.name for item in function.items if isinstance(item.piece, Label)}
        targets = {self.transfers[item].label for item in function.items}
        taken = self._taken_labels(function, own)
        by_label: dict[str, Block] = {}
        block, is_closed, has_rows = Block(), False, False
        function.blocks.append(block)
        for item in function.items:
            piece = item.piece
            name = piece.name if isinstance(piece, Label) else f"\0{item.offset}"
            leads = name in targets or name in taken or (name in own and not name.startswith(".L"))
            is_row = bool(item.steps) or isinstance(piece, Data)
            if has_rows and (leads or (is_closed and (item.steps or name in self.mentioned))):
                block, is_closed, has_rows = Block(), False, False
                function.blocks.append(block)
            by_label.setdefault(name, block)
            block.items.append(item)
            has_rows |= is_row
            if is_row:
                is_closed = self.transfers[item].kind not in ("", "call")
        for block, following in zip(function.blocks, [*function.blocks[1:], None], strict=True):
            rows = [each for each in block.items if each.steps] or block.items
            kind, label = transfer = self.transfers[rows[-1]]
            if kind in ("branch", "jump") and label in by_label:
                block.successors.append((by_label[label], "true" * (kind == "branch")))
            elif transfer == Transfer("jump"):
                cases = dict.fromkeys(by_label[name] for name in self._cases(block, taken))
                block.successors += [(case, "table") for case in cases]
            if following and transfer.goes_on:
                block.successors.append((following, "false" * (kind == "branch")))

    def _addresses_in(self, items: list[Item]) -> list[str]:
        steps = (step for item in items if not self.transfers[item].label for step in item.steps)
        return [n for step in steps if step.modifier != "pcrel_lo" for n in symbols_in(step.value)]

    def _taken_labels(self, function: Function, own: set[str]) -> dict[str, None]:
        """Where a jump through a register may go: to the labels whose addresses are taken."""
        if Transfer("jump") not in map(self.transfers.get, function.items):
            return {}
        in_tables = sorted(own & self._in_tables, key=self._places.__getitem__)
        names = [*self._addresses_in(function.items), *in_tables]
        entry = function.label.name if function.label else ""
        return dict.fromkeys(name for name in names if name in own and name != entry)

    def _cases(self, block: Block, taken: dict[str, None]) -> list[str]:
        """The entries of the table that the block names, or else of any that it might use."""
        tables = [self._tables.get(name, []) for name in self._addresses_in(block.items)]
        named = [name for table in tables for name in table if name in taken]
        self._case_count += sum(map(len, tables)) + (0 if named else len(taken))
        if self._case_count > _MOST_CASES:
            problem = f"jumps through registers have more than the limit of {_MOST_CASES:,} targets"
            raise AssemblyError(problem).at(block.items[-1].piece.statement.span)
        return named or list(taken)
