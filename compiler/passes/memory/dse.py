"""Dead store elimination: delete stores whose value nothing can read.

Before:
    store i32 7, ptr %scratch        <- never read before the function returns
    store i32 1, ptr %p              <- overwritten by the next store
    store i32 2, ptr %p              <- stays, as %q may be the same address
    %seen = load i32, ptr %q
    store i32 3, ptr %p

After:
    %scratch = alloca i32
    store i32 2, ptr %p
    %seen = load i32, ptr %q
    store i32 3, ptr %p

Two backward analyses find them. One is liveness of whole objects, in which a function's own slots
die when it returns. The other lists the exact places that every path from here overwrites before
reading. A call goes too if it only writes dead objects and its result is unused.
"""

from collections.abc import Iterable

from compiler.analysis.live_memory import Accesses, accesses_backwards, live_before, live_objects
from compiler.analysis.locations import Location, describe_access
from compiler.analysis.purity import Purity
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr, Module, Param
from compiler.ir.ops import Op
from compiler.passes.helpers.branches import remove_all_unreachable

MOST_OVERWRITTEN = 24  # keeps the walk linear

# Places that are written later, each with an instruction that may read it before that, if any.
Overwritten = dict[Location, Instr | None]


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    purity = Purity(module)
    for function in module.definitions():
        sweep(function, purity, ctx)


def sweep(function: Function, purity: Purity, ctx: Context, owned: Iterable[Param] = ()) -> None:
    """The memory of an `owned` parameter dies when the function returns, as its slots do."""
    aliasing = purity.aliasing
    accesses = accesses_backwards(function, aliasing)
    live_out = live_objects(function, accesses, aliasing, owned)
    at_start: dict[Block, Overwritten] = {}
    dead = []
    for block, listed in accesses.items():
        live = live_out[block]
        later = _overwritten_at_end(block, at_start, accesses)
        for instr, access in listed:
            why = None
            if target := access.target:
                why = _why_dead(instr, target, live, later, ctx)
            elif not (instr.users or access.writes & live) and purity.is_removable(instr, live):
                why = f"nothing uses the result of {instr.args[0].ref}, or what it writes"
            if why:
                ctx.remark(instr, f"removed the {instr.intrinsic or instr.op.name}: {why}")
                dead.append(instr)
                continue
            if target:
                later[target] = None
                if len(later) > MOST_OVERWRITTEN:
                    del later[next(iter(later))]
            live = live_before(access, live, aliasing)
            if access.reads:
                later.update({place: instr for place in later if access.may_read(place)})
        at_start[block] = {place: None for place, reader in later.items() if not reader}
    function.erase_all(dead)


def _why_dead(
    writer: Instr, target: Location, live: int, later: Overwritten, ctx: Context
) -> str | None:
    if not target.objects & live:
        return f"nothing reads {target.path.base.ref} afterwards"
    base = target.path.base
    readers = [r for place, r in later.items() if place.path.base is base and place.covers(target)]
    if None in readers:
        return "every path writes there again before reading"
    if readers and (reader := readers[0]):
        why = f"{describe_access(reader)} may read it first"
        ctx.decline(writer, f"kept, although it is overwritten later: {why}")
    return None


def _overwritten_at_end(
    block: Block, at_start: dict[Block, Overwritten], accesses: Accesses
) -> Overwritten:
    """The places that all successors overwrite before reading.

    The target of a back edge has not been visited, and counts as overwriting nothing. A successor
    that ends the program without reading memory is left out: no store matters on that path.
    """
    per_succ = [
        at_start.get(succ, {})
        for succ in block.succs
        if succ.instrs[-1].op is not Op.UNREACHABLE or any(a.reads for _, a in accesses[succ])
    ]
    if len(per_succ) == 1:
        return per_succ[0].copy()
    return (
        {p: None for p in per_succ[0] if all(p in places for places in per_succ[1:])}
        if per_succ
        else {}
    )
