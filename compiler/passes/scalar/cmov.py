"""Conditional moves: on a target that has them, remove short branches that are hard to predict.

Before:
    %less = icmp slt i32 %a, %b
    br i1 %less, label %left, label %right
    left:
    store i32 %a, ptr %out
    %i.next = add i32 %i, 1
    br label %join
    right:
    store i32 %b, ptr %out
    br label %join

After:
    %v18 = select i1 %less, i32 %a, i32 %b
    store i32 %v18, ptr %out        <- the two stores are one
    %v21 = zext i1 %less to i32
    %at.22 = add i32 %i, %v21

This is if-conversion again, with far more allowed. `if-convert` serves every target, and RISC-V has
to make a branch of each `select`. This runs after the optimiser, for one target, so it can choose
several values at once and move loads and stores too.

A load or store that only one way makes must not touch its address on the other. So its address is
chosen too, between the real one and a scratch slot.

The guesses at which branches are worth removing are in analysis/predictability.py.
"""

from functools import cache

from compiler.analysis.cfg import block_order
from compiler.analysis.heap import uses_collector
from compiler.analysis.locations import accessed_type
from compiler.analysis.predictability import follows_data, why_branch_is_faster
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr, made_by
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, FLOAT, I8, I16, I32, I64, PTR, FloatType, IntType, Type
from compiler.ir.values import Value
from compiler.passes.helpers.branches import merge_into_pred, remove_unreachable
from compiler.passes.helpers.diamonds import CHEAP, Diamond, choose, diamond_below, flatten

_LONGEST_ARM = 100  # instructions, of a join that may be flattened with a branch above it

_WHOLE = (I8, I16, I32, I64, FLOAT, DOUBLE)
_ACCESSES = (Op.LOAD, Op.STORE)
_MOVABLE = {
    *CHEAP,
    *_ACCESSES,
    Op.MUL,
    Op.GEP,
    Op.SELECT,
    Op.FCMP,
    Op.FADD,
    Op.FSUB,
    Op.FMUL,
    Op.FNEG,
}


def run(function: Function, ctx: Context) -> None:
    """Where `--passes` names it. A later pass could keep an address that was computed in vain
    alive across a collection, so this leaves a module alone if it has a collector."""
    if not uses_collector(function.module):
        run_last(function, ctx)


def run_last(function: Function, ctx: Context) -> None:
    @cache
    def scratch() -> Instr:
        return Builder.before(function.entry.instrs[0]).alloca(I64, "scratch")

    def explain(phi: Instr, chosen: Value) -> None:
        ctx.remark(phi, f"{chosen.ref} now gives the value of whichever way was meant", by=chosen)

    remove_unreachable(function, ctx)
    ends = [block.terminator for block in reversed(block_order(function))]
    gone: list[Block] = []
    long_joins: list[Block] = []
    for branch in [end for end in ends if end.op is Op.BR and follows_data(end)]:
        diamond = diamond_below(branch.block)
        if not diamond or not _can_be_flattened(diamond):
            continue
        paired, lone = _accesses(diamond)
        slower = why_branch_is_faster(diamond.condition, diamond.all_work, diamond.choices(), lone)
        if why := slower or _why_not_diverted(lone):
            ctx.decline(branch, f"kept the branch: {why}")
            continue
        why = "it follows the data, so a processor would often guess it wrong"
        ctx.remark(branch, f"both ways of the branch on {branch.args[0].ref} now run: {why}")
        for access in lone:
            _divert(access, diamond, scratch(), ctx)
        for stores in paired:
            _merge(*stores, diamond, ctx)
        flatten(diamond, explain)
        gone += diamond.arms
        if len(diamond.join.instrs) > _LONGEST_ARM:
            long_joins.append(diamond.join)
        elif merge_into_pred(diamond.join, ctx):  # so that it may be an arm of a branch above
            gone.append(diamond.join)
    # From the top down, or a long chain's last block would move once for each branch above it.
    gone += [join for join in reversed(long_joins) if merge_into_pred(join, ctx)]
    function.remove_blocks(gone)


def _fits_register(type_: Type) -> bool:
    return type_ is PTR or (isinstance(type_, IntType) and type_.bits <= I64.bits)


def _can_select(type_: Type, condition: Value) -> bool:
    """A float is chosen by the mask that a comparison of such floats gives."""
    test = made_by(condition, Op.FCMP)
    return _fits_register(type_) or bool(test and test.args[0].type is type_)


def _can_be_flattened(diamond: Diamond) -> bool:
    work = diamond.all_work
    accessed = [accessed_type(instr) for instr in work if instr.op in _ACCESSES]
    return (
        all(instr.op in _MOVABLE and not instr.volatile for instr in work)
        and all(_fits_register(type_) or isinstance(type_, FloatType) for type_ in accessed)
        and all(_can_select(phi.type, diamond.condition) for phi in diamond.choices())
    )


def _accesses(diamond: Diamond) -> tuple[list[tuple[Instr, Instr]], list[Instr]]:
    """The stores with which both ways end, in pairs; and the other loads and stores."""
    ones, others = ([i for i in diamond.work(way) if i.op in _ACCESSES] for way in (True, False))
    paired = []
    while ones and others and ones[-1].op is others[-1].op is Op.STORE:
        type_ = accessed_type(ones[-1])
        if type_ is not accessed_type(others[-1]) or not _can_select(type_, diamond.condition):
            break
        paired.append((ones.pop(), others.pop()))
    return paired[::-1], ones + others


def _why_not_diverted(lone: list[Instr]) -> str | None:
    """Why these loads and stores may not go to the scratch slot, if they may not."""
    types = [accessed_type(access) for access in lone]
    if any(type_ is not PTR and type_ not in _WHOLE for type_ in types):
        return "what the scratch slot holds might be no value of the type that it accesses"
    if PTR in types and uses_collector(lone[0].function.module):
        return "a pointer in the scratch slot could mislead the collector"
    return None


def _divert(access: Instr, diamond: Diamond, slot: Instr, ctx: Context) -> None:
    address = access.args[-1]
    ways = (address, slot) if access.block is diamond.sources[0] else (slot, address)
    access.set_arg(len(access.args) - 1, Builder.before(access).select(diamond.condition, *ways))
    access.align = 1  # all that holds of both addresses
    ctx.remark(access, f"goes to {slot.ref} on the way that must not touch {address.ref}")


def _merge(one: Instr, other: Instr, diamond: Diamond, ctx: Context) -> None:
    builder = Builder.before(other.block.terminator, one)
    value, address = (
        choose(builder, diamond.condition, *ways) for ways in zip(one.args, other.args, strict=True)
    )
    merged = builder.store(value, address, one.align if one.align == other.align else 1)
    for store in one, other:
        ctx.remark(store, "one store now serves both ways", by=merged)
        store.erase()
