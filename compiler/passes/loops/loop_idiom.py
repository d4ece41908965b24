"""Turn a loop's filling or copying of an array, element by element, into `memset` or `memcpy`.

Those move eight bytes at a time. Only the store is taken out: loop-delete removes the loop if
nothing else is left in it.
"""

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
from compiler.ir.values import ConstInt, Value, const
from compiler.passes.helpers.algebra import made_by
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.loop_form import BeforeLoop

FEWEST_TRIPS = 8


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
    """How often the whole body runs, for a plain loop with something that could be an idiom."""
    if loop.children or not any(_is_plain(i) for block in loop.blocks for i in block.instrs):
        return None
    counted = counters(loop)
    if len(exits(loop)) != 1 or not counted or loop.latches != [counted[0].block]:
        return None
    trips = counted[0].trips
    return trips if trips and FEWEST_TRIPS <= trips < 1 << 28 else None


def _is_plain(store: Instr) -> bool:
    if store.op is not Op.STORE or store.volatile:
        return False
    load = made_by(store.args[0], Op.LOAD)
    return not load.volatile if load else _fill_byte(store.args[0]) is not None


def _fill_byte(value: Value) -> int | None:
    if not isinstance(value, ConstInt):
        return None
    data = value.value.to_bytes(-(-value.type.bits // 8), "little")
    return data[0] if len(set(data)) == 1 else None


def _plan(loop: Loop[Block], memory: LoopMemory) -> list[Instr]:
    tree = dominators(loop.header.function)
    stores = []
    for store, access in memory.accesses.items() if not memory.has_calls else ():
        if not _is_plain(store) or not tree.dominates(store.block, loop.latches[0]):
            continue
        written = _swept(access.target, loop)
        if not written or memory.other_access(written, [store]):
            continue
        if load := made_by(store.args[0], Op.LOAD):
            read = _swept(memory.accesses[load].source, loop) if load in memory.accesses else None
            if not read or memory.writer_of(Access(read.objects, 0, read)):
                continue
        stores.append(store)
    return stores


def _swept(place: Location | None, loop: Loop[Block]) -> Location | None:
    """All that the loop touches through a place that moves on by its own size each trip."""
    if not place or not is_invariant(place.path.base, loop):
        return None
    moving, step = inductions(loop), 0
    for index, stride in place.path.terms:
        form = linear_form(index, loop, moving)
        if not form or form.type.bits < 32 or (each := constant_step(form, moving)) is None:
            return None
        step += each * stride
    if step != place.size:
        return None
    # Unnamed indices make the comparison with another place hold across trips.
    terms = tuple((Value(), stride) for _, stride in place.path.terms)
    return place._replace(path=place.path._replace(terms=terms))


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
