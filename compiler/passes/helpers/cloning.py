"""Copying blocks, and restoring SSA form when a value then has several definitions.

Copying a block that defines `%x` gives a second definition, `%x.1`. A later use may now be reached
by either, so it needs a phi where their paths join. `SsaRepair` adds those phis.
"""

from collections.abc import Iterable

from compiler.analysis.dominators import DominatorTree, dominators
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr, origins_of
from compiler.ir.ops import Op
from compiler.ir.values import Value, zero
from compiler.passes.helpers.simplify import only_value


def copy_blocks(
    blocks: Iterable[Block], into: Function, values: dict[Value, Value]
) -> dict[Block, Block]:
    """Copy blocks that are listed with definitions before uses; `place_after` must follow.

    `values` gains each instruction's copy; one that it already maps is not copied. Jumps among
    the blocks go to the copies. A copied phi keeps the entries of copied predecessors only.
    """
    copies = {block: Block(into, block.name) for block in blocks}
    phis = []
    for block, copy in copies.items():
        copy.span, copy.origins = block.span, origins_of(block)
        builder = Builder(copy)
        for instr in block.instrs:
            if instr in values:
                continue
            if instr.op is Op.PHI:
                values[instr] = phi = builder.copy(instr, [])
                phis.append((instr, phi))
            else:
                args = [values.get(arg, arg) for arg in instr.args]
                targets = [copies.get(target, target) for target in instr.blocks]
                values[instr] = made = builder.copy(instr, args, targets)
                made.fact = instr.fact
    for model, phi in phis:
        entries = [(v, p) for v, p in zip(model.args, model.blocks, strict=True) if p in copies]
        phi.set_args([values.get(value, value) for value, _ in entries])
        phi.set_blocks([copies[pred] for _, pred in entries])
    if (journal := into.module.journal) and all(block.function is into for block in copies):
        journal.copied(into, values)
    return copies


def place_after(anchor: Block, blocks: Iterable[Block]) -> None:
    order = anchor.function.blocks
    at = order.index(anchor) + 1
    anchor.function.set_block_order([*order[:at], *blocks, *order[at:]])


class SsaRepair:
    """Collects the copies of values during many edits; `finish` then gives each use the right one.

    Until then the function is not in SSA form: a use may name any copy of its value.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        self._definitions: dict[Instr, list[Instr]] = {}
        self._original: dict[Instr, Instr] = {}
        self._phis: list[Instr] = []

    def add_copy(self, value: Instr, copy: Instr) -> None:
        original = self._original[copy] = self._original.get(value, value)
        self._definitions.setdefault(original, [original]).append(copy)

    def duplicate(self, block: Block, preds: list[Block]) -> Block:
        """Give these predecessors their own copy of a block. It must not be its own successor."""
        values: dict[Value, Value] = {}
        copy = copy_blocks([block], self._function, values)[block]
        place_after(preds[-1], [copy])
        for model, made in zip(block.instrs, copy.instrs, strict=True):
            if model.ref:
                self.add_copy(model, made)
            if model.op is Op.PHI:
                self._phis += (model, made)
                for pred in preds:
                    made.add_incoming(model.incoming(pred), pred)
                    model.remove_incoming(pred)
        for pred in preds:
            pred.terminator.replace_block(block, copy)
        for succ in block.succs:
            for phi in succ.phis():
                value = phi.incoming(block)
                phi.add_incoming(values.get(value, value), copy)
        return copy

    def finish(self) -> None:
        """Blocks that cannot run must have been removed."""
        for definitions in self._definitions.values():
            remaining = [definition for definition in definitions if not definition.erased]
            if remaining:
                tree = dominators(self._function)
                self._phis += _Variable(definitions, remaining, tree).rewrite_uses()
        if journal := self._function.module.journal:
            journal.checkpoint(self._function)
        trivial = []
        for phi in self._phis:
            if not phi.erased and (value := only_value(phi)):
                phi.replace_uses(value)
                trivial.append(phi)
        self._function.erase_all(trivial)


class _Variable:
    """A value and its copies, as the assignments of one variable.

    As in mem2reg, phis belong on the iterated dominance frontier. Only those that a use needs are
    made.
    """

    def __init__(
        self, definitions: list[Instr], remaining: list[Instr], tree: DominatorTree[Block]
    ) -> None:
        self._definitions = definitions
        self._tree = tree
        self._defined = {definition.block: definition for definition in remaining}
        self._joins: dict[Block, Instr | None] = {}
        self._new: list[Instr] = []

    def rewrite_uses(self) -> list[Instr]:
        """Returns the phis that it added."""
        uses = [
            (user, index, user.blocks[index] if user.op is Op.PHI else user.block)
            for definition in self._definitions
            for user in definition.users
            if user.op is Op.PHI or user.block is not definition.block
            for index, arg in enumerate(user.args)
            if arg is definition
        ]
        if uses:
            self._find_joins()
        for user, index, block in uses:
            user.set_equal_arg(index, self._reaching(block))
        for phi in self._new:  # grows as it goes
            phi.set_blocks(phi.block.preds)
            phi.set_args([self._reaching(pred) for pred in phi.blocks])
        return self._new

    def _find_joins(self) -> None:
        worklist = list(self._defined)
        while worklist:
            for join in self._tree.frontiers[worklist.pop()]:
                if join not in self._joins:
                    self._joins[join] = None
                    worklist.append(join)

    def _reaching(self, block: Block) -> Value:
        """The definition that reaches the end of `block`: the nearest one that dominates it."""
        if block in self._defined:
            return self._defined[block]
        subtree, model = self._tree.subtree, self._definitions[0]
        position = subtree[block].start
        above = [b for b in (*self._defined, *self._joins) if position in subtree[b]]
        if not above:
            return zero(model.type)  # on a path that never uses it
        nearest = max(above, key=lambda b: subtree[b].start)
        found = self._defined.get(nearest) or self._joins[nearest]
        if found is None:
            found = self._joins[nearest] = Builder(nearest, model).phi(model.type, model.name)
            found.variable = model.variable
            self._new.append(found)
        return found
