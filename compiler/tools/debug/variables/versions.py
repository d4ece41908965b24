"""One function as it was between two steps of the optimiser, and questions about its code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from compiler.analysis.dominators import DominatorTree
from compiler.analysis.effects import external_effect
from compiler.analysis.locations import accessed_type
from compiler.ir.address import gep_terms
from compiler.ir.arith import bits_of, operation, signed
from compiler.ir.intrinsics import INTRINSICS, PURE
from compiler.ir.nodes import Block, Function, Instr, Local, Param
from compiler.ir.ops import Op
from compiler.ir.types import PTR
from compiler.ir.values import ConstAddress, ConstInt, Global, Value
from compiler.tools.debug.variables.terms import Offset, Point, Term, computed, shifted

_COPIED = ("op", "type", "block", "blocks", "element", "predicate", "indices", "attrs", "span")
_BULK = ("memcpy", "memmove", "memset")


class Target(NamedTuple):
    """`size` bytes at `offset` from `base`. A size of None is not known."""

    base: Value
    offset: int
    size: int | None


class Version:
    """Passes edit instructions in place, so `rows` has a copy of each as it was."""

    def __init__(self, function: Function, find: Callable[[Version, Instr], Point]) -> None:
        self.function, self.number = function, function.version
        self.layout = function.module.layout
        self.params = {param: param.type for param in function.params}
        self.blocks = {block: list(block.instrs) for block in function.blocks}
        self.rows = {instr: _frozen(instr) for rows in self.blocks.values() for instr in rows}
        self._find = find
        self._points: dict[Instr, Point] = {}

    def point(self, row: Instr) -> Point:
        """The variables when `row` is about to run. Phis and slots count as what follows them."""
        if row not in self._points:
            frozen = self.rows[row]
            if frozen.op is Op.PHI or frozen.op is Op.ALLOCA:
                self._points[row] = self.point(next(filter(self.is_action, self.following(row))))
            else:
                self._points[row] = self._find(self, row)
        return self._points[row]

    def is_action(self, row: Instr) -> bool:
        return self.rows[row].op not in (Op.PHI, Op.ALLOCA)

    @cached_property
    def by_id(self) -> dict[int, Instr]:
        return {row.id: row for row in self.rows}

    @cached_property
    def index(self) -> dict[Instr, int]:
        return {row: at for rows in self.blocks.values() for at, row in enumerate(rows)}

    @cached_property
    def tree(self) -> DominatorTree[Block]:
        return DominatorTree(next(iter(self.blocks)), self.succs)

    def succs(self, block: Block) -> Iterable[Block]:
        return dict.fromkeys(self.rows[self.blocks[block][-1]].blocks)

    def following(self, row: Instr) -> list[Instr]:
        return self.blocks[self.rows[row].block][self.index[row] + 1 :]

    def preceding(self, row: Instr) -> list[Instr]:
        """Nearest first."""
        return self.blocks[self.rows[row].block][: self.index[row]][::-1]

    def is_available(self, value: Local, row: Instr) -> bool:
        """Whether `row` could have `value` as an operand."""
        if not isinstance(value, Instr):
            return value in self.params
        if value not in self.rows:
            return False
        home, here = self.rows[value].block, self.rows[row].block
        if home is here:
            return self.index[value] < self.index[row]
        return home in self.tree and here in self.tree and self.tree.dominates(home, here)

    def reached(
        self, starts: Iterable[Instr], stops: Callable[[Instr], bool], backwards: bool = False
    ) -> set[Instr]:
        """The rows that may run after one of `starts`, up to and including one that `stops`."""
        found: set[Instr] = set()
        work = list(starts)
        while work:
            for row in self._neighbours(work.pop(), backwards):
                if row not in found:
                    found.add(row)
                    if not stops(row):
                        work.append(row)
        return found

    def _neighbours(self, row: Instr, backwards: bool) -> list[Instr]:
        block, at = self.rows[row].block, self.index[row] + (-1 if backwards else 1)
        if 0 <= at < len(self.blocks[block]):
            return [self.blocks[block][at]]
        if backwards:
            return [self.blocks[pred][-1] for pred in self.tree.preds.get(block, ())]
        return [self.blocks[succ][0] for succ in self.succs(block)]

    # Addresses

    def split(self, address: Term) -> tuple[Term, int]:
        """As a base and a constant number of bytes."""
        offset = 0
        for _ in self.rows:  # in unreachable code an address may be computed from itself
            row = self.rows.get(address) if isinstance(address, Instr) else None
            if isinstance(address, Offset):
                offset += address.bytes
                address = address.base
            elif isinstance(address, ConstAddress) and address.symbol:
                offset += address.offset
                address = address.symbol
            elif row and row.op is Op.GEP and all(type(i) is ConstInt for i in row.args[1:]):
                offset += gep_terms(self.layout, row.element, row.args[1:])[0]
                address = row.args[0]
            else:
                break
        return address, offset

    def root(self, address: Term) -> Term:
        """What an address is computed from, by any indices."""
        for _ in self.rows:
            address = self.split(address)[0]
            row = self.rows.get(address) if isinstance(address, Instr) else None
            if not row or row.op is not Op.GEP:
                break
            address = row.args[0]
        return address

    def extent(self, base: Term) -> int | None:
        """The size of a slot or a global."""
        if isinstance(base, Global):
            return self.layout.size(base.value_type)
        row = self.rows.get(base) if isinstance(base, Instr) else None
        is_slot = row and row.op is Op.ALLOCA and not row.args
        return self.layout.size(row.element) if row and is_slot else None

    def writes(self, row: Instr) -> bool:
        frozen = self.rows[row]
        if frozen.op is Op.CALL:
            return frozen.intrinsic in _BULK or external_effect(frozen).writes
        return frozen.op is Op.STORE

    def target(self, row: Instr) -> Target | None:
        """What a store, a copy or a call that returns its result in memory surely overwrites."""
        frozen, size = self.rows[row], None
        if frozen.op is Op.STORE:
            address, size = frozen.args[1], self.layout.store_size(accessed_type(frozen))
        elif frozen.intrinsic in _BULK:
            address, length = frozen.args[1], frozen.args[3]
            size = length.value if isinstance(length, ConstInt) else None
        elif frozen.op is Op.CALL and frozen.attrs[1:] and (result := frozen.attrs[1].sret):
            address, size = frozen.args[1], self.layout.size(result)
        else:
            return None
        base, offset = self.split(address)
        assert isinstance(base, Value)
        return Target(base, offset, size)

    def only_target(self, row: Instr) -> Target | None:
        """The same, if that is all that it writes."""
        frozen = self.rows[row]
        return self.target(row) if frozen.op is Op.STORE or frozen.intrinsic in _BULK else None

    def salvage(self, value: Local, operand: Callable[[Value], Term]) -> Term | None:
        """How to compute a value again from its operands, if it depends on nothing else."""
        if isinstance(value, Param):
            return None
        assert isinstance(value, Instr)
        row = self.rows.get(value)
        if row is None:
            return None
        if row.op is Op.PHI:
            inputs = set(row.args) - {value}
            return operand(inputs.pop()) if len(inputs) == 1 else None
        if row.op is Op.GEP:
            return self._address(row, operand)
        intrinsic = INTRINSICS[row.intrinsic] if row.intrinsic in PURE else None
        if row.op is Op.BITCAST and row.type is PTR:
            return operand(row.args[0])
        compares = row.op in (Op.ICMP, Op.FCMP)
        if compares or row.op.meaning or row.op.whole_meaning or (intrinsic and intrinsic.meaning):
            args = tuple(map(operand, row.args[1:] if intrinsic else row.args))
            return computed(operation(row, self.layout), row.type, args)
        return None

    def _address(self, row: Instr, operand: Callable[[Value], Term]) -> Term:
        offset, indices = gep_terms(self.layout, row.element, row.args[1:])
        if not indices:
            return shifted(operand(row.args[0]), offset)
        scales = [(bits_of(index.type, self.layout), stride) for index, stride in indices]
        mask = (1 << 8 * self.layout.pointer_bytes) - 1

        def add(base: int, *values: int) -> int:
            steps = (signed(v, bits) * by for v, (bits, by) in zip(values, scales, strict=True))
            return (base + offset + sum(steps)) & mask

        return computed(add, PTR, tuple(map(operand, [row.args[0], *(i for i, _ in indices)])))

    def writers_between(self, first: Instr, last: Instr) -> Iterator[Instr]:
        """Those that may run from `first` on, before `last`."""
        ends = (first, last).__contains__
        inside = self.reached([first], ends) & self.reached([last], ends, backwards=True)
        rows = sorted((inside | {first}) - {last}, key=lambda row: row.id)
        return filter(self.writes, rows)


def _frozen(instr: Instr) -> Instr:
    copy = Instr.__new__(Instr)
    for name in _COPIED:
        setattr(copy, name, getattr(instr, name))
    copy.args = list(instr.args)
    return copy


def same_computation(old: Instr, new: Instr) -> bool:
    fields = ("op", "type", "args", "blocks", "element", "predicate", "indices")
    return all(getattr(old, name) == getattr(new, name) for name in fields)
