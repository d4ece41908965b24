"""Delete a function's last stores to an argument that no caller reads again.

Before:
    define internal i32 @first(ptr %cells) {
    ...
    store i32 0, ptr %cells        <- every caller passes a copy, and then drops it
    ret i32 %cell
After:
    %cell = load i32, ptr %cells
    ret i32 %cell

An array or struct that is passed by value is copied for the callee, which then owns it: it dies
when the call returns. dse sees one function at a time, and must take any parameter's memory to be
live. This pass asks the callers. A callee that is left with no store to its argument needs no copy
of it at all, as copy-elide then finds.
"""

from compiler.analysis.live_memory import owned_params
from compiler.analysis.purity import Purity
from compiler.driver.context import Context
from compiler.ir.nodes import Module
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.memory import dse


def run(module: Module, ctx: Context) -> None:
    if not any(call.intrinsic == "memcpy" for f in module.definitions() for call in f.calls()):
        return  # nothing is passed by value
    remove_all_unreachable(module, ctx)
    purity = Purity(module)
    for function, params in owned_params(purity.aliasing).items():
        dse.sweep(function, purity, ctx, params)
