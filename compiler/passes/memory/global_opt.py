"""Simplify the global variables whose every use can be seen.

Before:
    @limit = internal global i32 10        <- never written
    @calls = internal global i32 0        <- never read
    @scratch = internal global i32 0        <- written before each read, in one function
After:
    @limit = internal constant i32 10
    ...
    %scratch = alloca i32

A variable that nothing writes is a constant, whose loads constfold can replace. Stores to one that
nothing reads are dead. One that a single function uses, and whose value never outlasts a call,
becomes a stack slot for mem2reg to promote. The variable must be `internal`, as C's `static` is,
and its address must be used for nothing but loads, stores and copies.
"""

from dataclasses import dataclass, field

from compiler.analysis.calls import CallGraph, symbols_in
from compiler.analysis.cfg import reverse_postorder
from compiler.analysis.dominators import dominators
from compiler.analysis.effects import external_effect
from compiler.analysis.locations import accessed_type
from compiler.driver.context import Context
from compiler.ir import intrinsics, startup
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import is_aggregate
from compiler.ir.values import FALSE, ConstAddress, ConstAggregate, Global, Value, zero
from compiler.passes.helpers.branches import remove_all_unreachable

MOST_STORES = 8  # each load is compared with each
MOST_ZEROS = 1 << 16  # bytes


@dataclass
class Uses:
    reads: list[Instr] = field(default_factory=list)
    writes: list[Instr] = field(default_factory=list)
    escapes: bool = False


def run(module: Module, ctx: Context) -> None:
    if not any(map(_is_private_variable, module.globals.values())):
        return
    remove_all_unreachable(module, ctx)
    graph, dead, local = CallGraph(module), [], {}
    reentrant = _reentrant(graph)
    for variable, uses in uses_of_variables(module).items():
        accesses = uses.reads + uses.writes
        if uses.escapes or not accesses:
            continue
        if not uses.writes and _is_large_and_empty(variable, module):
            why = "as a constant, its zeros would take room in the program's file"
            ctx.decline(uses.reads[0], f"{variable.ref} stays a variable: {why}")
        elif not uses.writes:
            variable.constant = True
            ctx.remark(uses.reads[0], f"{variable.ref} is now a constant: nothing writes it")
        elif not uses.reads:
            for write in uses.writes:
                ctx.remark(write, f"removed the write: nothing ever reads {variable.ref}")
            dead += uses.writes
        elif _is_local_in_effect(variable, uses, graph, reentrant):
            local[variable] = accesses
    # All is decided first, while what is known of each function still holds.
    for variable, accesses in local.items():
        _localise(variable, accesses, ctx)
    by_function: dict[Function, list[Instr]] = {}
    for write in dead:
        by_function.setdefault(write.function, []).append(write)
    for function, writes in by_function.items():
        function.erase_all(writes)


def _is_large_and_empty(variable: Global, module: Module) -> bool:
    type_ = variable.value_type
    return variable.init is zero(type_) and module.layout.size(type_) > MOST_ZEROS


def _is_private_variable(variable: Global) -> bool:
    is_ours = variable.internal and not variable.weak and variable.name not in startup.LISTS
    return is_ours and variable.init is not None and not variable.constant


def uses_of_variables(module: Module) -> dict[Global, Uses]:
    found = {each: Uses() for each in module.globals.values() if _is_private_variable(each)}

    def escape(value: Value) -> None:
        for symbol in symbols_in(value):
            if isinstance(symbol, Global) and symbol in found:
                found[symbol].escapes = True

    for variable in module.globals.values():
        if variable.init:
            escape(variable.init)
    for function in module.definitions():
        for instr in function.instrs():
            for arg in instr.args:
                symbol = arg.symbol if type(arg) is ConstAddress else arg
                if type(symbol) is Global and symbol in found:
                    _follow(arg, instr, found[symbol])
                elif type(arg) is ConstAggregate:
                    escape(arg)
    return found


def _follow(address: Value, user: Instr, uses: Uses) -> None:
    pending = [(address, user)]
    while pending:
        address, user = pending.pop()
        if user.op is Op.GEP:
            pending += [(user, each) for each in user.users]
        elif user.volatile:
            uses.escapes = True
        elif user.op is Op.LOAD:
            uses.reads.append(user)
        elif user.op is Op.STORE and user.args[0] is not address:
            uses.writes.append(user)
        elif user.intrinsic in intrinsics.MEMORY and user.args[4] is FALSE:
            uses.writes += [user] * (user.args[1] is address)
            uses.reads += [user] * (user.args[2] is address)
        else:
            uses.escapes = True


def _is_local_in_effect(
    variable: Global, uses: Uses, graph: CallGraph, reentrant: set[Function]
) -> bool:
    accesses, type_ = uses.reads + uses.writes, variable.value_type
    function = accesses[0].function
    if is_aggregate(type_) or function.analysis(Function.calls_returns_twice):
        return False
    for access in accesses:
        is_whole = access.op is not Op.CALL and accessed_type(access) is type_
        if access.function is not function or access.args[-1] is not variable or not is_whole:
            return False
    if function.name == "main":  # it runs once, unless the program calls it
        return not graph.sites[function] and not graph.is_address_taken(function)
    return function not in reentrant and _is_written_first(uses)


def _reentrant(graph: CallGraph) -> set[Function]:
    """Those that may be called again before they return, as by any code that we cannot see."""

    def is_seen(call: Instr) -> bool:
        callee = call.callee
        return bool(
            callee and (callee.blocks or callee.intrinsic or not external_effect(call).writes)
        )

    unsure = [function for function in graph.functions if not all(map(is_seen, function.calls()))]
    root: Function | None = None
    callers = reverse_postorder(root, lambda f: graph.callers(f) if f else unsure)
    return graph.recursive | {function for function in callers if function}


def _is_written_first(uses: Uses) -> bool:
    function = uses.reads[0].function
    tree, position = dominators(function), function.analysis(_positions)

    def comes_before(store: Instr, load: Instr) -> bool:
        if store.block is load.block:
            return position[store] < position[load]
        return tree.dominates(store.block, load.block)

    stores = uses.writes[:MOST_STORES]
    return all(any(comes_before(store, load) for store in stores) for load in uses.reads)


def _positions(function: Function) -> dict[Instr, int]:
    return {instr: index for index, instr in enumerate(function.instrs())}


def _localise(variable: Global, accesses: list[Instr], ctx: Context) -> None:
    function = accesses[0].function
    assert variable.init
    builder = Builder.before(function.entry.instrs[0], accesses[0])
    slot = builder.alloca(variable.value_type, variable.name, variable.align)
    builder.store(variable.init, slot)
    for access in accesses:
        access.set_arg(len(access.args) - 1, slot)
    ctx.remark(slot, f"{variable.ref} is now a stack slot: no other code sees its value")
