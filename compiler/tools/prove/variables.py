"""Checks what `global-opt` relies on of the whole module, and brings the earlier side into line.

Each check is the prover's own. Where one fails the earlier side stays as it is, and so differs.
"""

from collections.abc import Iterator

from compiler.analysis.calls import CallGraph, symbols_in
from compiler.ir import intrinsics
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.values import Global, Value
from compiler.tools.prove.symbolic.effects import GLOBALS, Effects
from compiler.tools.prove.symbolic.graph import Graph


def align_variables(before: Module, after: Module) -> Iterator[str]:
    """Gives what it found of each variable that it dealt with."""
    for function in before.definitions():
        Graph(function)  # if one is too large to look into, nothing can be said
    effects = Effects(before)
    summaries = list(map(effects.of_function, before.definitions()))
    users, still_used = _users(before), _users(after)
    for name in sorted(effects.hidden_globals & after.globals.keys() & users.keys()):
        variable = before.globals[name]
        if after.globals[name].constant:
            if not any(variable in summary.writes for summary in summaries):
                variable.constant = True
                yield f"Nothing in the program writes {variable.ref}"
        elif not any(variable in summary.reads for summary in summaries):
            for module, found in ((before, users), (after, still_used)):
                _erase_writes(module.globals[name], found.get(name, []))
            yield f"Nothing in the program reads {variable.ref}"
        elif name not in still_used and (owner := _owner(variable, users[name], effects)):
            _move_to_a_slot(variable, owner, users[name])
            runs = "once" if owner.name == "main" else "one call at a time"
            yield f"Only {owner.ref} uses {variable.ref}, and it runs {runs}"


def _users(module: Module) -> dict[str, list[Instr]]:
    found: dict[str, list[Instr]] = {}
    for instr in (instr for function in module.definitions() for instr in function.instrs()):
        for name in {symbol.name for arg in instr.args for symbol in symbols_in(arg)}:
            found.setdefault(name, []).append(instr)
    return found


def _erase_writes(variable: Global, users: list[Instr]) -> None:
    def is_inside(address: Value) -> bool:
        while isinstance(address, Instr) and address.op is Op.GEP:
            address = address.args[0]
        return variable in symbols_in(address)

    for function in dict.fromkeys(user.function for user in users):
        writes = [
            i for i in function.instrs() if i.op is Op.STORE or i.intrinsic in intrinsics.MEMORY
        ]
        function.erase_all([write for write in writes if is_inside(write.args[1])])


def _owner(variable: Global, users: list[Instr], effects: Effects) -> Function | None:
    """The one function that uses it, if no call of that starts while another is running."""
    function = users[0].function
    if not all(
        user.function is function and user.op in (Op.LOAD, Op.STORE) and user.args[-1] is variable
        for user in users
    ):
        return None
    graph = CallGraph(function.module)
    if function.name == "main":
        return None if graph.sites[function] or graph.is_address_taken(function) else function
    calls = [call for each in graph.reached_from([function]) for call in each.calls()]
    outside = [c for c in calls if not (c.intrinsic or (c.callee and c.callee.blocks))]
    may_call_back = any(GLOBALS in effects.of_event(call)[0].writes for call in outside)
    return None if may_call_back or function in graph.recursive else function


def _move_to_a_slot(variable: Global, function: Function, users: list[Instr]) -> None:
    """It starts with whatever an earlier call left, so what this call leaves cannot matter."""
    assert variable.init
    builder, type_ = Builder.before(function.entry.instrs[0]), variable.value_type
    builder.origins = ()
    slot = builder.alloca(type_)
    builder.store(variable.init if function.name == "main" else builder.load(type_, variable), slot)
    for user in users:
        user.set_arg(len(user.args) - 1, slot)
