"""The registers that each row writes and reads, with those that a call or a return does not name.

Assembly declares no parameters. A function takes the argument registers that it may read before it
writes them, and gives back the result registers that it may write.
"""

from compiler.analysis.bitsets import members
from compiler.backend.machine.description import mask_of
from compiler.backend.riscv import isa
from compiler.backend.riscv.assembler.flow import Flow, Function
from compiler.backend.riscv.assembler.layout import Item
from compiler.link.signatures import SIGNATURES

_ARGUMENTS = mask_of(isa.ARGUMENTS + isa.FLOAT_ARGUMENTS)
_FIRST_RESULTS = mask_of((isa.ARGUMENTS[0], isa.FLOAT_ARGUMENTS[0]))
_RESULTS = mask_of(isa.ARGUMENTS[:2] + isa.FLOAT_ARGUMENTS[:2])
_MOST_ROUNDS = 8  # an argument that is handed down further than this goes unseen


class Implicit:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._by_name = {each.label.name: each for each in flow.functions if each.label}
        self._takes = dict.fromkeys(flow.functions, 0)
        self._gives = dict.fromkeys(flow.functions, 0)
        self._named = {item: _named(item) for item in flow.transfers}
        self._masks: dict[Item, tuple[int, int]] = {}
        for _ in range(_MOST_ROUNDS):
            before = [*self._takes.values(), *self._gives.values()]
            for function in flow.functions:
                self._summarise(function)
            if before == [*self._takes.values(), *self._gives.values()]:
                break

    def registers(self, item: Item) -> tuple[list[int], list[int]]:
        writes, reads = self._masks[item]
        return list(members(writes)), list(members(reads))

    def _summarise(self, function: Function) -> None:
        exposed, written = {}, {}
        gives = 0
        for block in function.blocks:
            reads_first = writes_any = prepared = 0
            for item in block.items:
                writes, reads = self._masks[item] = self._effect(item, function, prepared)
                if self._flow.transfers[item].kind != "return":
                    reads_first |= reads & ~writes_any
                writes_any |= writes
                prepared = 0 if self._flow.transfers[item].kind else prepared | writes
            exposed[block], written[block] = reads_first, writes_any
            gives |= writes_any & _RESULTS
        unwritten = {function.blocks[0]: _ARGUMENTS}  # on some path from the entry
        work = [function.blocks[0]]
        while work:
            block = work.pop()
            self._takes[function] |= exposed[block] & unwritten[block]
            for successor, _ in block.successors:
                if new := unwritten[block] & ~written[block] & ~unwritten.get(successor, 0):
                    unwritten[successor] = unwritten.get(successor, 0) | new
                    work.append(successor)
        self._gives[function] = gives

    def _effect(self, item: Item, function: Function, prepared: int) -> tuple[int, int]:
        """`prepared` is what was written since the last call: an unknown callee's arguments."""
        writes, reads = self._named[item]
        kind, label = self._flow.transfers[item]
        if kind == "return":
            return writes, reads | self._gives[function] & _FIRST_RESULTS
        if item.steps and item.steps[0].op == "ecall":
            return 1 << isa.ARGUMENTS[0], prepared & _ARGUMENTS | 1 << isa.ARGUMENTS[7]
        callee = self._by_name.get(label)
        if callee and (kind == "call" or callee is not function):
            return writes | self._gives[callee], reads | self._takes[callee]
        if kind != "call" and not (kind == "jump" and self._flow.is_external(label)):
            return writes, reads
        if signature := SIGNATURES.get(label):
            reads |= mask_of(isa.ARGUMENTS[: len(signature.parameters)])
            reads |= prepared & _ARGUMENTS if "f" in signature.parameters else 0
            return writes | (signature.result != "void") << isa.ARGUMENTS[0], reads
        return writes | _RESULTS, reads | prepared & _ARGUMENTS


def _named(item: Item) -> tuple[int, int]:
    writes = reads = 0
    for step in item.steps:
        is_immediate = step.op in isa.CSR_OPS and step.op.endswith("i")
        reads |= 0 if is_immediate else mask_of(set(step.uses)) & ~writes
        writes |= mask_of(step.defs)
    return writes, reads
