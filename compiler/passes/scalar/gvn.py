"""Global value numbering: reuse a value that every path to here has already computed.

Before:
    %sum = add i32 %a, %b
    %less = icmp slt i32 %a, %b
    br i1 %less, label %then, label %else
    then:
    %again = add i32 %b, %a               <- the same as %sum
    %greater = icmp sge i32 %b, %a        <- true, since %less is
    %product = mul i32 %a, %b
    %chosen = select i1 %greater, i32 %again, i32 %product
    ret i32 %chosen

After:
    then:
    %product = mul i32 %a, %b
    ret i32 %sum

Instructions with the same operation and operands have the same key. The first with each key is its
*leader*, and replaces the later ones that it dominates. The walk is in preorder of the dominator
tree and never returns to a subtree, so one table is enough: a leader that does not dominate the
current block is simply overwritten.

A branch adds facts: in the blocks that are only reached by its true edge, its condition is true.
Instructions are also simplified as they are met, since each replacement may let an identity apply.
"""

from collections.abc import Hashable

from compiler.analysis.conditions import condition_on_edge
from compiler.analysis.dominators import DominatorTree, dominators
from compiler.driver.context import Context
from compiler.ir import float_meanings
from compiler.ir.nodes import Block, Function, Instr, made_by
from compiler.ir.ops import NEGATED, Op
from compiler.ir.types import I1
from compiler.ir.values import FALSE, TRUE, Constant, Value
from compiler.passes.helpers.branches import fold_branches, remove_unreachable
from compiler.passes.helpers.numbering import comparison_key, float_comparison_key, value_key
from compiler.passes.helpers.observers import NumberingObserver
from compiler.passes.helpers.replacing import fold, merge

# What else holds of two operands when a comparison of them does.
_IMPLIED = {
    "eq": ("ule", "uge", "sle", "sge"),
    **{f"{sign}{order}t": ("ne", f"{sign}{order}e") for sign in "su" for order in "lg"},
}
# For a condition or its key: a block, and the condition's value in all that the block dominates.
Facts = dict[Hashable, tuple[Block, Value]]


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    tree = dominators(function)
    leaders: dict[Hashable, Instr] = {}
    facts: Facts = {}
    dead: list[Instr] = []
    watched = ctx.explains(function.name)
    observer = NumberingObserver(function, leaders, facts, dead, ctx) if watched else None
    for block in tree.preorder:
        _learn_from_edge(block, facts, tree)
        for instr in observer.instrs(block) if observer else block.instrs:
            if instr.args and instr.args[0] in facts and instr.op is not Op.PHI:
                _use_fact(instr, facts, tree, ctx)
            elif instr.op is Op.LOAD and (choice := made_by(instr.args[0], Op.SELECT)):
                _use_choice(instr, choice, facts, tree, ctx)
            if fold(instr, ctx):
                dead.append(instr)
                continue
            key = value_key(instr)
            if key is None:
                continue
            if instr.type is I1 and (fact := facts.get(key)) and tree.dominates(fact[0], block):
                value, why = fact[1], f"every path here takes the branch to {fact[0].ref}"
            else:
                value = leader = leaders.setdefault(key, instr)
                if leader is instr:
                    continue
                if not tree.dominates(leader.block, block):
                    where = f"{leader.block.ref}, which some paths here skip"
                    ctx.decline(instr, f"kept {instr.ref}: the equal {leader.ref} is in {where}")
                    leaders[key] = instr
                    continue
                why = "every path here has already computed it"
            ctx.remark(instr, f"{instr.ref} is {value.ref}: {why}", by=value)
            merge(instr, value)
            dead.append(instr)
    function.erase_all(dead)
    fold_branches(function, ctx)


def _learn_from_edge(block: Block, facts: Facts, tree: DominatorTree[Block]) -> None:
    """If a branch is the only way into the block, note what its outcome says."""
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
    elif type(condition) is Instr and condition.op is Op.FCMP:
        # A predicate's position is its set of outcomes. So `not a < b` does not give `a >= b`:
        # they may be unordered. Nor may `b` replace an equal `a`, since 0.0 equals -0.0.
        known = condition.predicate if holds else float_meanings.NEGATED[condition.predicate]
        possible = float_meanings.PREDICATES.index(known)
        for outcomes, predicate in enumerate(float_meanings.PREDICATES):
            if (common := outcomes & possible) in (0, possible):
                key = float_comparison_key(predicate, *condition.args)
                facts[key] = (block, TRUE if common else FALSE)


def _use_fact(instr: Instr, facts: Facts, tree: DominatorTree[Block], ctx: Context) -> None:
    condition = instr.args[0]
    since, value = facts[condition]
    if tree.dominates(since, instr.block):
        why = f"this block is only reached by its {value.ref} edge"
        ctx.remark(instr, f"{condition.ref} is {value.ref} here: {why}")
        instr.set_arg(0, value)


def _use_choice(
    load: Instr, choice: Instr, facts: Facts, tree: DominatorTree[Block], ctx: Context
) -> None:
    """A branch since the `select` may have told which address it chose, as `if let Some` does."""
    condition, if_true, if_false = choice.args
    if (fact := facts.get(condition)) and tree.dominates(fact[0], load.block):
        address = if_true if fact[1] is TRUE else if_false
        ctx.remark(load, f"{choice.ref} is {address.ref} here, as {condition.ref} is {fact[1].ref}")
        load.set_equal_arg(0, address)
