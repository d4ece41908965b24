"""Liveness of whole objects in memory: which may be read before they are overwritten or die."""

from collections.abc import Iterable
from functools import cache

from compiler.analysis.aliasing import MEMORY_OPS, Access, Aliasing
from compiler.analysis.bitsets import solve_backward
from compiler.analysis.cfg import block_order
from compiler.ir.nodes import Block, Function, Instr, Param
from compiler.ir.ops import Op
from compiler.ir.types import PTR

Accesses = dict[Block, list[tuple[Instr, Access]]]


def accesses_backwards(function: Function, aliasing: Aliasing) -> Accesses:
    return {
        block: [(i, aliasing.access(i)) for i in reversed(block.instrs) if i.op in MEMORY_OPS]
        for block in reversed(block_order(function))
    }


def live_before(access: Access, live_after: int, aliasing: Aliasing) -> int:
    return live_after & ~_wholly_written(access, aliasing) | access.reads


def _wholly_written(access: Access, aliasing: Aliasing) -> int:
    """The slot that this overwrites from end to end, if there is one."""
    if target := access.target:
        slot, terms, offset = target.path.base, target.path.terms, target.path.offset
        if type(slot) is Instr and slot.op is Op.ALLOCA and not (slot.args or terms or offset):
            is_whole = target.size == aliasing.layout.size(slot.element)
            # Outside the entry, an `alloca` may run again, and the earlier slots are still live.
            return target.objects if is_whole and slot.block is slot.function.entry else 0
    return 0


def live_objects(
    function: Function, accesses: Accesses, aliasing: Aliasing, owned: Iterable[Param] = ()
) -> dict[Block, int]:
    """The objects that may be read after the end of each block."""
    slots = [instr for instr in function.entry.instrs if instr.op is Op.ALLOCA]
    copies = [param for param in function.params if param.attrs.byval]
    dying = sum(map(aliasing.roots, {*slots, *copies, *owned}))
    at_return = {block: ~dying for block in accesses if block.terminator.op is Op.RET}
    reads, kills = {}, {}
    for block, listed in accesses.items():
        read, killed = at_return.get(block, 0), 0
        for _, access in listed:
            written = _wholly_written(access, aliasing)
            read, killed = read & ~written | access.reads, killed | written
        reads[block], kills[block] = read, killed
    return solve_backward(block_order(function), reads, kills)[1] | at_return


def owned_params(aliasing: Aliasing) -> dict[Function, list[Param]]:
    """The parameters that their function writes, and whose memory is dead after every call."""
    graph = aliasing.graph

    @cache
    def live_after_calls(function: Function) -> dict[Instr, int]:
        accesses, found = accesses_backwards(function, aliasing), {}
        for block, live in live_objects(function, accesses, aliasing).items():
            for instr, access in accesses.get(block, ()):
                found[instr], live = live, live_before(access, live, aliasing)
        return found

    def is_owned(param: Param, position: int) -> bool:
        sites = graph.sites[param.function]
        args = [site.args[position] for site in sites]
        return (
            all(type(arg) is Instr and arg.op is Op.ALLOCA for arg in args)
            and not aliasing.escapes(param)
            and not any(
                aliasing.objects(arg) & live_after_calls(site.function).get(site, -1)
                for site, arg in zip(sites, args, strict=True)
            )
        )

    owned = {
        function: [
            param
            for position, param in enumerate(function.params, 1)
            if param.type is PTR and aliasing.is_written(param) and is_owned(param, position)
        ]
        for function in graph.functions
        if graph.is_closed(function) and graph.sites[function]
    }
    return {function: params for function, params in owned.items() if params}
