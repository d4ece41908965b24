"""Replace a loop that works a bit at a time, as a CRC does, by lookups in a table.

Before:
    %crc = phi i16 [ %start, %entry ], [ %next, %loop ]
    ...
    %fed = xor i16 %half, -24575
    %next = select i1 %odd, i16 %fed, i16 %half
    ...
    %result = zext i16 %next to i32
After:
    %v17 = lshr i16 %start, 8        <- the bits that the eight steps only shift
    ...
    %v24 = load i16, ptr %cell        <- and what the other eight add up to
    %v26 = xor i16 %v17, %v24

Shifts, masks, `xor`, and `xor` with a constant if some bit is set, are all linear: each bit of the
result is the `xor` of certain bits of the inputs. analysis/bit_forms.py finds which, by running the
loop on symbols. Each input bit so adds a fixed pattern to the result. Where that is one bit, a
shift does it. The other patterns are summed in advance, for every value of a byte. loop-delete then
removes the loop.
"""

from functools import reduce
from operator import xor

from compiler.analysis.bit_forms import BitForms
from compiler.analysis.induction import counters
from compiler.analysis.intervals import bits_of, is_number
from compiler.analysis.loops import Loop, entries, loops
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, I32, array_type, int_type
from compiler.ir.values import Constant, Global, Value, const, const_aggregate, splat
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.loop_form import BeforeLoop

FEWEST_TRIPS, MOST_TRIPS = 4, 64
TRIPS_PER_LOOKUP = 3  # that one lookup must save
LARGEST_BODY = 24  # instructions


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    plans = [plan for loop in loops(function).loops if (plan := _plan(loop))]
    for loop, trips, results in plans:
        for value, (constant, inputs) in results.items():
            users = [user for user in value.users if user.block is not loop.header]
            total = _compute(value, constant, inputs, BeforeLoop(loop, value))
            why = f"each of its bits is the xor of certain bits from before the {trips} iterations"
            ctx.remark(value, f"after the loop, {value.ref} comes from a table: {why}", by=total)
            for user in users:
                user.replace_arg(value, total)


# What a result is with all inputs 0, and for each input, the pattern that each of its bits adds.
Sum = tuple[int, dict[Value, list[int]]]


def _plan(loop: Loop[Block]) -> tuple[Loop[Block], int, dict[Instr, Sum]] | None:
    block = loop.header
    if len(loop.blocks) > 1 or len(entries(loop)) > 1 or len(block.instrs) > LARGEST_BODY:
        return None
    *body, _ = block.instrs
    if all(instr.op is not Op.XOR for instr in body) or any(i.has_effect for i in body):
        return None
    trips = next((counter.trips for counter in counters(loop)), None)
    if not trips or not FEWEST_TRIPS <= trips <= MOST_TRIPS:
        return None
    results = [i for i in body if any(user.block is not block for user in i.users)]
    forms = BitForms()
    forms.run_loop(block, trips)
    sums = {each: found for each in results if is_number(each) and (found := forms.patterns(each))}
    lookups = sum(len(_windows(each)) for _, inputs in sums.values() for each in inputs.values())
    is_worth_it = len(sums) == len(results) and 0 < lookups * TRIPS_PER_LOOKUP <= trips
    return (loop, trips, sums) if is_worth_it else None


def _shifted_bits(patterns: list[int]) -> tuple[int, int]:
    """The distance that most bits are just shifted left by, and a mask of those bits."""
    masks: dict[int, int] = {0: 0}
    for bit, pattern in enumerate(patterns):
        if pattern.bit_count() == 1:
            distance = pattern.bit_length() - 1 - bit
            masks[distance] = masks.get(distance, 0) | 1 << bit
    return max(masks.items(), key=lambda pair: pair[1].bit_count())


def _windows(patterns: list[int]) -> dict[int, tuple[int, ...]]:
    """Runs of eight bits that cover all the others, by their lowest: what each bit in one adds."""
    shifted = _shifted_bits(patterns)[1]
    rest = [0 if shifted >> bit & 1 else pattern for bit, pattern in enumerate(patterns)]
    windows, bit = {}, 0
    while bit < len(rest):
        if rest[bit]:
            windows[bit] = (*rest[bit : bit + 8], *[0] * 8)[:8]
        bit += 8 if rest[bit] else 1
    return windows


def _compute(
    value: Instr, constant: int, inputs: dict[Value, list[int]], before: BeforeLoop
) -> Value:
    def resize(number: Value, bits: int) -> Value:
        return before.cast(Op.ZEXT if bits_of(number) < bits else Op.TRUNC, number, int_type(bits))

    def shift(number: Value, left: int) -> Value:
        return before.binary(Op.SHL if left > 0 else Op.LSHR, number, splat(number.type, abs(left)))

    parts: list[Value] = [splat(value.type, constant)]
    indices: dict[tuple[int, ...], Value] = {}  # inputs that need the same table share one lookup
    for source, patterns in inputs.items():
        distance, mask = _shifted_bits(patterns)
        wide = resize(source, max(bits_of(source), bits_of(value)))
        moved = before.binary(
            Op.AND, shift(wide, distance), splat(wide.type, (mask << 64 + distance) >> 64)
        )
        parts.append(resize(moved, bits_of(value)))
        for lowest, window in _windows(patterns).items():
            byte = resize(shift(source, -lowest), I8.bits)
            indices[window] = before.binary(Op.XOR, byte, indices.get(window, const(I8, 0)))
    for window, byte in indices.items():
        table = _table(value, window)
        cell = before.builder.gep(
            table.value_type, table, [const(I32, 0), resize(byte, 32)], "cell"
        )
        parts.append(before.builder.load(value.type, cell))
    return reduce(lambda total, part: before.binary(Op.XOR, total, part), parts)


def _table(value: Instr, window: tuple[int, ...]) -> Global:
    sums = (
        reduce(xor, (pattern for bit, pattern in enumerate(window) if byte >> bit & 1), 0)
        for byte in range(256)
    )
    module, type_ = value.function.module, array_type(value.type, 256)
    init: Constant = const_aggregate(type_, [splat(value.type, each) for each in sums])
    for known in module.globals.values():
        if known.init is init and known.constant and known.internal:
            return known
    return module.add_global(Global(module.unused_name("crc.table"), type_, init, constant=True))
