"""What function pointers and vtables point at.

That is the function itself if its parameters are the pointer's. Otherwise it is a *shim* that calls
it: for a closure, an intrinsic, or a library function that wants its caller's line.
"""

from collections.abc import Callable, Hashable

from compiler.frontend.rx import types
from compiler.frontend.rx.definitions import Signature
from compiler.frontend.rx.lowering import calls
from compiler.frontend.rx.lowering.emitter import Emitter
from compiler.frontend.rx.lowering.unit import Unit
from compiler.frontend.rx.program import Instance
from compiler.frontend.rx.types import Dyn, Type
from compiler.ir.nodes import Function
from compiler.ir.values import Value

User = Emitter | None  # the code that takes the address, unless a constant does
_Call = Callable[[Emitter, list[Value], Value | None], Value | None]


def function_pointer(unit: Unit, callee: Type, user: User) -> Function:
    """For a function's name, or a closure that captures nothing."""
    instance = unit.instances.called(callee)
    assert instance
    if isinstance(callee, types.FnItem):
        return _address(unit, instance, user)

    def call(e: Emitter, operands: list[Value], destination: Value | None) -> Value | None:
        return calls.call_at(e, callee, e.slot(callee, "closure"), operands, destination)

    name = unit.instances.functions[instance].name
    return _shim(unit, ("pointer", callee), name, unit.program.signature(callee), user, call)


def methods(unit: Unit, object_: Dyn, type_: Type, user: User) -> list[Function]:
    found = [_address(unit, method, user) for method in unit.program.vtable(object_, type_)]
    return [_as_method(unit, object_, type_, user), *found] if object_.head.is_callable else found


def _as_method(unit: Unit, object_: Dyn, callee: Type, user: User) -> Function:
    """The one entry of a `dyn Fn`."""
    if isinstance(callee, types.Closure):
        return _address(unit, Instance(callee.head.function, callee.args), user)

    def call(e: Emitter, operands: list[Value], destination: Value | None) -> Value | None:
        return calls.call_at(e, callee, operands[0], operands[1:], destination)

    params, result = unit.program.signature(object_)
    signature = Signature((types.Ref(callee), *params), result)
    name = callee.head.name if isinstance(callee, types.FnItem) else "call"
    return _shim(unit, ("method", callee), name, signature, user, call)


def _address(unit: Unit, instance: Instance, user: User) -> Function:
    own = unit.instances.functions.get(instance)
    if own and not own.takes_line:
        return unit.function(own)

    def call(e: Emitter, operands: list[Value], destination: Value | None) -> Value | None:
        return calls.invoke(e, instance, operands, destination)

    name = own.name if own else instance.function.name
    return _shim(unit, instance, name, unit.instances.signature(instance), user, call)


def _shim(
    unit: Unit, key: Hashable, name: str, signature: Signature, user: User, call: _Call
) -> Function:
    def write(e: Emitter) -> None:
        operands = e.receive(signature)
        result = call(e, operands, e.result_slot)
        if result and e.result_slot:
            e.store(result, e.result_slot)
        e.b.ret(None if e.result_slot else result)

    return unit.helper(key, f"{name}.shim", unit.convention(signature), user, write)
