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
out: loop-delete removes the loop if nothing else is left in it.
"""

from msgspec.structs import replace

from compiler.analysis.aliasing import Access, Aliasing
from compiler.analysis.dominators import dominators
from compiler.analysis.induction import counters, inductions
from compiler.analysis.linear import constant_step, linear_form
from compiler.analysis.locations import Location
from compiler.analysis.loop_memory import LoopMemory
from compiler.analysis.loops import Loop, exits, is_invariant, loops
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import I8
from compiler.ir.values import ConstFloat, ConstInt, Value, const
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.loop_form import BeforeLoop
from compiler.passes.helpers.simplify import made_by

FEWEST_TRIPS = 8  # fewer stores are quicker than a call


def run(module: Module, ctx: Context) -> None:
    if any(f.name in ("memset", "memcpy", "rx.memset", "rx.memcpy") for f in module.definitions()):
        return  # their own loops must not become calls of themselves
    remove_all_unreachable(module, ctx)
    every_loop = [loop for function in module.definitions() for loop in loops(function).loops]
    found = [(loop, trips) for loop in every_loop if (trips := _trips(loop))]
    if found:
        aliasing = Aliasing(module)
        # All is decided first: adding a preheader makes the loops' block lists stale.
        plans = [(loop, n, _plan(loop, LoopMemory(loop, aliasing))) for loop, n in found]
        for loop, trips, stores in plans:
            for store in stores:
                _replace(store, loop, trips, ctx)


def _trips(loop: Loop[Block]) -> int | None:
    """The trip count of an innermost loop that has a store which fills or copies."""
    if loop.children or not any(_fills_or_copies(i) for block in loop.blocks for i in block.instrs):
        return None
    counted = counters(loop)
    # With another exit, or a test before the end, a store might run fewer times than the count.
    if len(exits(loop)) != 1 or not counted or loop.latches != [counted[0].block]:
        return None
    trips = counted[0].trips
    return trips if trips and FEWEST_TRIPS <= trips < 1 << 28 else None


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
        form = linear_form(index, loop, moving)
        if not form or (each := constant_step(form, moving)) is None:
            return None
        if form.type.bits < 32:  # a narrow index can wrap and stay inside the array
            return None
        step += each * stride
    if step != place.size:
        return None
    # Fresh values stand for the indices, so that `overlaps` compares any two iterations.
    terms = tuple((Value(), stride) for _, stride in place.path.terms)
    return replace(place, path=replace(place.path, terms=terms))


def _replace(store: Instr, loop: Loop[Block], trips: int, ctx: Context) -> None:
    value, address = store.args
    before = BeforeLoop(loop, store)
    size = trips * store.function.module.layout.store_size(value.type)
    if load := made_by(value, Op.LOAD):
        call = before.builder.memcpy(before.first(address), before.first(load.args[0]), size)
    else:
        call = before.builder.memset(before.first(address), const(I8, _fill_byte(value) or 0), size)
    ctx.remark(store, f"its {trips} stores are now one {call.intrinsic} of {size} bytes", by=call)
    store.erase()
