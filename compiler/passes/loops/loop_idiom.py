"""Loop idiom recognition: turn a loop that fills or copies an array into `memset` or `memcpy`.

Before:
    fill:
    %i = phi i32 [ 0, %entry ], [ %i.next, %fill ]
    %cell = getelementptr [17 x i32], ptr @a, i32 0, i32 %i
    store i32 -1, ptr %cell
    %i.next = add i32 %i, 1
    %i.more = icmp slt i32 %i.next, 16

After:
    call void @llvm.memset.p0.i64(ptr @a, i8 -1, i64 64, i1 false)
    br label %fill
    fill:
    ...
    %cell = getelementptr [17 x i32], ptr @a, i32 0, i32 %i
    %i.next = add i32 %i, 1

Those functions move eight bytes at a time. The call does all the stores before the loop starts, so
nothing else in the loop may touch what they write, or write what they copy. Only the store is taken
out: loop-delete removes the loop if nothing else is left in it. If the count is not a constant, the
loop stays for when it is small.
"""

from msgspec.structs import replace

from compiler.analysis.aliasing import Access, Aliasing
from compiler.analysis.dominators import dominators
from compiler.analysis.induction import Counter, counters, inductions
from compiler.analysis.intervals import bits_of
from compiler.analysis.linear import constant_step, index_form
from compiler.analysis.locations import Location
from compiler.analysis.loop_memory import LoopMemory
from compiler.analysis.loops import Loop, exits, is_invariant, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.nodes import Block, Instr, Module, made_by
from compiler.ir.ops import Op
from compiler.ir.types import I8, I64, VOID
from compiler.ir.values import FALSE, ConstFloat, ConstInt, Value, const
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.loop_copies import instrs_of
from compiler.passes.helpers.loop_form import BeforeLoop
from compiler.passes.helpers.trip_counts import back_edges_taken, is_countable

FEWEST_TRIPS = 8  # fewer stores are quicker than a call


def run(module: Module, ctx: Context) -> None:
    if any(f.name in ("memset", "memcpy", "rx.memset", "rx.memcpy") for f in module.definitions()):
        return  # their own loops must not become calls of themselves
    remove_all_unreachable(module, ctx)
    every_loop = [loop for function in module.definitions() for loop in loops(function).loops]
    found = [(loop, counter) for loop in every_loop if (counter := _counter(loop))]
    if found:
        aliasing = Aliasing(module)
        # All is decided first: adding a preheader makes the loops' block lists stale.
        plans = [(loop, n, _plan(loop, LoopMemory(loop, aliasing))) for loop, n in found]
        for loop, counter, stores in plans:
            if stores and (counter.trips or _only_stores(loop, stores)):
                _replace(stores, loop, counter, ctx)


def _counter(loop: Loop[Block]) -> Counter | None:
    """The counter of an innermost loop that has a store which fills or copies."""
    if loop.children or not any(_fills_or_copies(i) for block in loop.blocks for i in block.instrs):
        return None
    counted = counters(loop)
    # With another exit, or a test before the end, a store might run fewer times than the count.
    if len(exits(loop)) != 1 or not counted or loop.latches != [counted[0].block]:
        return None
    counter = counted[0]
    if bits_of(counter.bound) > I64.bits:
        return None
    if trips := counter.trips:
        return counter if FEWEST_TRIPS <= trips < 1 << 28 else None
    return counter if is_countable(counter) else None


def _fills_or_copies(store: Instr) -> bool:
    if store.op is not Op.STORE or store.volatile:
        return False
    load = made_by(store.args[0], Op.LOAD)
    return not load.volatile if load else _fill_byte(store.args[0]) is not None


def _fill_byte(value: Value) -> int | None:
    """The byte that a constant repeats, as -1 repeats 0xff. `memset` can store no other kind."""
    if not isinstance(value, ConstInt | ConstFloat):
        return None
    data = value.value.to_bytes(-(-value.type.bits // 8), "little")
    return data[0] if len(set(data)) == 1 else None


def _plan(loop: Loop[Block], memory: LoopMemory) -> list[Instr]:
    """The stores that can become calls."""
    if memory.has_calls:  # a call might end the program before the later stores were due
        return []
    tree = dominators(loop.header.function)
    stores = []
    for store, access in memory.accesses.items():
        if not _fills_or_copies(store):
            continue
        if not tree.dominates(store.block, loop.latches[0]):  # some iterations skip it
            continue
        written = _whole_range(access.target, loop)
        # Another access to the range would find elements written too early.
        if not written or memory.other_access(written, [store]):
            continue
        if load := made_by(store.args[0], Op.LOAD):
            source = memory.accesses[load].source if load in memory.accesses else None
            read = _whole_range(source, loop)
            # The copy would miss what the loop writes to its source, as in `a[i + 1] = a[i]`.
            if not read or memory.writer_of(Access(read.objects, 0, read)):
                continue
        stores.append(store)
    return stores


def _whole_range(place: Location | None, loop: Loop[Block]) -> Location | None:
    """All that an access touches in the loop. None unless it advances by just its own size."""
    if not place or not is_invariant(place.path.base, loop):
        return None
    moving, step = inductions(loop), 0
    for index, stride in place.path.terms:
        form = index_form(index, loop, moving)
        if not form or (each := constant_step(form, moving)) is None:
            return None
        step += each * stride
    if step != place.size:
        return None
    # Fresh values stand for the indices, so that `overlaps` compares any two iterations.
    terms = tuple((Value(), stride) for _, stride in place.path.terms)
    return replace(place, path=replace(place.path, terms=terms))


def _replace(stores: list[Instr], loop: Loop[Block], counter: Counter, ctx: Context) -> None:
    before = BeforeLoop(loop, stores[0])
    taken = before.cast(Op.ZEXT, back_edges_taken(counter, before, False), I64)
    trips = before.binary(Op.ADD, taken, const(I64, 1))
    calls = [_bulk_operands(store, trips, before) for store in stores]
    builder = before.builder if counter.trips else _bypass(loop, trips, before)
    for store, (name, args) in zip(stores, calls, strict=True):
        builder.derive_from(store)
        overloads = [arg.type for arg in args if arg.type is not I8]
        call = builder.intrinsic(name, VOID, [*args, FALSE], overloads)
        what = f"its {trips.ref} stores are now one {name} of {args[2].ref} bytes"
        if counter.trips:
            store.erase()
        ctx.remark(store, what if counter.trips else f"unless they are few, {what}", by=call)


def _bulk_operands(store: Instr, trips: Value, before: BeforeLoop) -> tuple[str, list[Value]]:
    value, address = store.args
    each = const(I64, store.function.module.layout.store_size(value.type))
    target, size = before.first(address), before.binary(Op.MUL, trips, each)
    if load := made_by(value, Op.LOAD):
        return "memcpy", [target, before.first(load.args[0]), size]
    return "memset", [target, const(I8, _fill_byte(value) or 0), size]


def _only_stores(loop: Loop[Block], stores: list[Instr]) -> bool:
    *body, _ = instrs_of(loop)
    return len(loop.blocks) == 1 and all(
        (instr in stores or not instr.has_effect)
        and all(u.block in loop.blocks for u in instr.users)
        for instr in body
    )


def _bypass(loop: Loop[Block], trips: Value, before: BeforeLoop) -> Builder:
    """A block that runs instead of the loop if the count is large."""
    ((header, after),) = exits(loop)
    is_long = before.icmp("uge", trips, const(I64, FEWEST_TRIPS))
    short = split_block(before.block.terminator, f"{header.name}.short")
    bulk = header.function.add_block(f"{header.name}.bulk", after=before.block)
    bulk.span = header.span
    Builder(before.block, short.terminator).branch(is_long, bulk, short)
    for phi in after.phis():
        phi.add_incoming(phi.incoming(header), bulk)
    return Builder.before(Builder(bulk, short.terminator).jump(after))
