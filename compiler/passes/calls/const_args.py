"""Interprocedural constant propagation and dead argument elimination.

Before:
    define internal i32 @scale(i32 %value, i32 %factor, i32 %unused) {
    entry:
    %product = mul i32 %value, %factor
    ...
    %a = call i32 @scale(i32 1, i32 10, i32 %x)
    %b = call i32 @scale(i32 %x, i32 10, i32 %a)

After:
    define internal i32 @scale(i32 %value) {
    entry:
    %product = mul i32 %value, 10
    ...
    %a = call i32 @scale(i32 1)
    %b = call i32 @scale(i32 %x)

A parameter is dropped if every call passes the same constant, or if nothing uses it. Callers go
first, which carries a constant down a whole chain of calls.
"""

from itertools import compress

from compiler.analysis.calls import CallGraph
from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr, Module, Param
from compiler.ir.types import function_type
from compiler.ir.values import Constant
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.replacing import fold


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    graph = CallGraph(module)
    for function in reversed(graph.bottom_up):
        sites = graph.sites[function]
        # A call from outside, or through a pointer, would still pass the old arguments.
        if not sites or not graph.is_closed(function):
            continue
        if function.signature.variadic:  # its calls have more arguments than it has parameters
            continue
        kept = [_is_needed(param, at, sites, ctx) for at, param in enumerate(function.params, 1)]
        if not all(kept):
            _keep_only(function, kept, sites)


def _is_needed(param: Param, position: int, sites: list[Instr], ctx: Context) -> bool:
    if param.attrs.byval or param.attrs.sret:  # these stand for memory, not just for an address
        return True
    # A recursive call that passes the parameter on adds no new value.
    passed = list({site.args[position]: None for site in sites if site.args[position] is not param})
    if not param.users:
        ctx.remark(param, f"dropped the parameter {param.ref}: nothing uses it")
        return False
    constants = [value for value in passed if isinstance(value, Constant)]
    if len(passed) == 1 and constants:
        ctx.remark(param, f"dropped the parameter {param.ref}: every call passes {passed[0].ref}")
        users = list(param.users)
        param.replace_uses(passed[0])
        # What is computed from it directly may be the next callee's constant.
        param.function.erase_all([u for u in users if u.op.is_binary and fold(u, ctx)])
        return False
    if constants:
        other = next(value for value in passed if value is not constants[0])
        ctx.decline(param, f"kept {param.ref}: calls pass {constants[0].ref} and {other.ref}")
    return True


def _keep_only(function: Function, kept: list[bool], sites: list[Instr]) -> None:
    function.params = list(compress(function.params, kept))
    function.signature = function_type(function.signature.result, (p.type for p in function.params))
    function.touch()
    for site in sites:
        site.element = function.signature
        site.attrs = tuple(compress(site.attrs, [True, *kept]))
        site.set_args(compress(site.args, [True, *kept]))
