"""Turn a `switch` that only chooses constants into a lookup in a table.

Before:
    other:
    br label %join        <- as does each case of a `switch` on %month
    join:
    %days = phi i32 [ 31, %long ], [ 28, %short ], [ 30, %usual ], [ 0, %other ]
After:
    %position = sub i32 %month, 1
    %listed = icmp ult i32 %position, 5
    br i1 %listed, label %lookup, label %other
    lookup:
    %cell = getelementptr [5 x i32], ptr @days.table, i32 0, i32 %position
    %days.20 = load i32, ptr %cell

One test and one load replace a search whose every branch may be mispredicted. The cases must lie
close together, and a gap between them takes the default's value. A `switch` whose cases do work of
their own is left to the back end.
"""

from compiler.analysis.intervals import bits_of
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I32, PTR, NumberType, array_type
from compiler.ir.values import Constant, ConstInt, Global, Value, const, const_aggregate, splat
from compiler.passes.helpers.branches import remove_unreachable

FEWEST_CASES = 4
LONGEST_TABLE, LEAST_DENSITY = 512, 0.3


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    for switch in [block.terminator for block in function.blocks]:
        if switch.op is Op.SWITCH and len(switch.args) > FEWEST_CASES:
            _convert(switch, ctx)
    remove_unreachable(function, ctx)


def _edge_to_join(source: Block, target: Block) -> tuple[Block, Block]:
    """The edge by which a case gets to the first block that does something."""
    return (
        (target, target.succs[0])
        if len(target.instrs) == len(target.succs) == 1
        else (source, target)
    )


def _row(source: Block, target: Block, join: Block) -> list[Constant] | None:
    """The constants that the join's phis get by way of this target."""
    source, reached = _edge_to_join(source, target)
    values = [phi.incoming(source) for phi in join.phis()] if reached is join else []
    row = [value for value in values if isinstance(value, Constant)]
    return row if row and len(row) == len(values) else None


def _convert(switch: Instr, ctx: Context) -> None:
    block, (default, *targets) = switch.block, switch.blocks
    join = _edge_to_join(block, targets[0])[1]
    by_target = {target: _row(block, target, join) for target in block.succs}
    numbers = [case.signed for case in switch.args[1:] if isinstance(case, ConstInt)]
    rows = {number: by_target[target] for number, target in zip(numbers, targets, strict=True)}
    if not all(rows.values()) or not all(
        p.type is PTR or isinstance(p.type, NumberType) for p in join.phis()
    ):
        return
    span = range(min(numbers), max(numbers) + 1)
    length = span.stop - span.start
    if len(numbers) < LEAST_DENSITY * length:
        ctx.decline(switch, "kept the switch: its cases lie too far apart for a table")
        return
    if length > LONGEST_TABLE:
        ctx.decline(switch, f"kept the switch: a table of {length} entries is too long")
        return
    never = default.instrs[0].op is Op.UNREACHABLE
    spans_all = length == 1 << bits_of(switch.args[0])
    filler = rows[span.start] if never else by_target[default]
    table = [row for number in span if (row := rows.get(number, filler))]
    if len(table) < length:
        ctx.decline(switch, "kept the switch: its default has no constant to fill the gaps with")
        return
    ctx.remark(switch, f"the {len(numbers)} cases only choose constants, so a table replaces them")
    _look_up(switch, span, table, join, is_checked=not (never or spans_all))


def _look_up(
    switch: Instr, span: range, table: list[list[Constant]], join: Block, is_checked: bool
) -> None:
    block, function, value = switch.block, switch.function, switch.args[0]
    default, lookup = switch.blocks[0], function.add_block("lookup", after=block)
    lookup.span = switch.span
    builder = Builder.before(switch)
    position: Value = builder.binary(Op.SUB, value, splat(value.type, span.start), "position")
    if is_checked:
        listed = builder.icmp("ult", position, splat(value.type, len(span)), "listed")
        builder.branch(listed, lookup, default)
    else:
        builder.jump(lookup)
    for succ in dict.fromkeys(switch.blocks):
        for phi in () if is_checked and succ is default else succ.phis():
            phi.remove_incoming(block)
    builder = Builder(lookup, switch)
    switch.erase()
    if bits_of(position) != I32.bits:
        resize = Op.ZEXT if bits_of(position) < I32.bits else Op.TRUNC
        position = builder.cast(resize, position, I32)
    for phi, column in zip(join.phis(), zip(*table, strict=True), strict=True):
        phi.add_incoming(_load_from(column, position, phi, builder), lookup)
    builder.jump(join)


def _load_from(
    column: tuple[Constant, ...], position: Value, phi: Instr, builder: Builder
) -> Value:
    if len(set(column)) == 1:
        return column[0]
    module, type_ = phi.function.module, array_type(phi.type, len(column))
    name = module.unused_name(f"{phi.function.name}.table")
    table = module.add_global(Global(name, type_, const_aggregate(type_, column), constant=True))
    return builder.load(
        phi.type, builder.gep(type_, table, [const(I32, 0), position], "cell"), phi.name
    )
