"""For each call during which the collector may run: the frame, and where its live pointers are.

Before:
    call rx.alloc
    ld t0, 16(sp)  # reload %kept

After:
    call rx.alloc  # safepoint: %kept in 16(sp)    <- a root: the pointer is used after the call
    ld t0, 16(sp)  # reload %kept
"""

from compiler.analysis.heap import pointer_runs
from compiler.backend.machine.mir import CallSite, MFunction, MInstr, Slot
from compiler.ir.layout import Layout
from compiler.link.objects import Root, Safepoint
from compiler.link.stackmaps import describe_roots


def map_stack(function: MFunction, layout: Layout) -> dict[MInstr, Safepoint]:
    """The assembler fills in each safepoint's offset."""
    maps, link = {}, function.machine.return_address
    # The collector follows only the registers that can hold a pointer.
    general = function.machine.classes[0].members
    saved = {r: slot.offset for r, slot in function.saved.items() if r != link and r in general}
    for block in function.blocks:
        for instr in block.instrs:
            if instr.call and instr.call.collects:
                roots = _roots(function, instr.call, layout)
                span = instr.source.span
                maps[instr] = Safepoint(
                    offset=0,
                    function=function.name,
                    row=instr.id,
                    frame_size=function.frame_size,
                    roots=roots,
                    return_address=function.saved[link].offset,
                    saved=saved,
                    line=span.line if span else 0,
                    base=function.base,
                )
                listed = describe_roots(roots, function.ctx.options.target)
                instr.comment, instr.row = f"safepoint: {listed}", None
                function.remark(instr, instr.comment, "note")
    return maps


def _roots(function: MFunction, site: CallSite, layout: Layout) -> list[Root]:
    roots = [
        Root("stack", function.base, location.offset, name=name)
        if isinstance(location, Slot)
        else Root("register", location, name=name)
        for location, name in site.roots
    ]
    for slot in site.locals:
        assert slot.element
        roots += [
            Root("stack", function.base, slot.offset + offset, number, step, slot.holds[0])
            for offset, number, step in pointer_runs(layout, slot.element)
        ]
    return roots
