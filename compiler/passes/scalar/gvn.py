"""Reuse a value that was computed on every path to here: value numbering on the dominator tree.

One table serves the whole walk. The walk never returns to a subtree, so an entry whose block does
not dominate the current one is simply overwritten. A branch also teaches something: below its
true edge its condition is true. Instructions are simplified as they are met, since each merge may
make an identity apply.
"""

from collections.abc import Hashable

from compiler.analysis.conditions import condition_on_edge
from compiler.analysis.dominators import DominatorTree, dominators
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import NEGATED, Op
from compiler.ir.types import I1
from compiler.ir.values import FALSE, TRUE, Constant, Value
from compiler.passes.helpers.branches import fold_branches, remove_unreachable
from compiler.passes.helpers.numbering import comparison_key, value_key
from compiler.passes.helpers.replacing import fold

# What else holds of two operands when a comparison of them does.
_IMPLIED = {
    "eq": ("ule", "uge", "sle", "sge"),
    **{f"{sign}{order}t": ("ne", f"{sign}{order}e") for sign in "su" for order in "lg"},
}
Facts = dict[Hashable, tuple[Block, Value]]  # a condition or its key: from where on it is what


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    tree = dominators(function)
    leaders: dict[Hashable, Instr] = {}
    facts: Facts = {}
    dead = []
    for block in tree.preorder:
        _learn_from_edge(block, facts, tree)
        for instr in block.instrs:
            if instr.args and instr.args[0] in facts and instr.op is not Op.PHI:
                _use_fact(instr, facts, tree, ctx)
            if fold(instr, ctx):
                dead.append(instr)
                continue
            key = value_key(instr)
            if key is None:
                continue
            if instr.type is I1 and (fact := facts.get(key)) and tree.dominates(fact[0], block):
                value, why = fact[1], f"the branch to {fact[0].ref} has decided that"
            else:
                value = leader = leaders.setdefault(key, instr)
                if leader is instr:
                    continue
                if not tree.dominates(leader.block, block):
                    where = f"{leader.block.ref}, which not every path here passes"
                    ctx.decline(instr, f"kept {instr.ref}: the equal {leader.ref} is in {where}")
                    leaders[key] = instr
                    continue
                why = "every path here has already computed that"
            ctx.remark(instr, f"{instr.ref} is {value.ref}: {why}", by=value)
            instr.replace_uses(value)
            dead.append(instr)
    function.erase_all(dead)
    fold_branches(function, ctx)


def _learn_from_edge(block: Block, facts: Facts, tree: DominatorTree[Block]) -> None:
    tested = condition_on_edge(tree.idom[block], block) if len(block.preds) == 1 else None
    if tested is None or isinstance(tested[0], Constant):
        return
    condition, holds = tested
    facts[condition] = (block, TRUE if holds else FALSE)
    if type(condition) is Instr and condition.op is Op.ICMP:
        left, right = condition.args
        known = condition.predicate if holds else NEGATED[condition.predicate]
        for predicate in (known, *_IMPLIED.get(known, ())):
            facts[comparison_key(predicate, left, right)] = (block, TRUE)
            facts[comparison_key(NEGATED[predicate], left, right)] = (block, FALSE)


def _use_fact(instr: Instr, facts: Facts, tree: DominatorTree[Block], ctx: Context) -> None:
    condition = instr.args[0]
    since, value = facts[condition]
    if tree.dominates(since, instr.block):
        ctx.remark(
            instr, f"{condition.ref} is {value.ref} here: the branch to {since.ref} saw to it"
        )
        instr.set_arg(0, value)
