"""Calls: of a known function, through a vtable, and of a closure or a function pointer."""

from collections.abc import Sequence

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.definitions import Signature
from compiler.frontend.rx.lowering import derived, intrinsics
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, Targets, flattened, i32
from compiler.frontend.rx.lowering.layouts import Wide, is_void, is_wide
from compiler.frontend.rx.mono import Specialised
from compiler.frontend.rx.mono.instances import is_pointer
from compiler.frontend.rx.program import Instance
from compiler.frontend.rx.types import Type
from compiler.ir.nodes import PLAIN, Function
from compiler.ir.types import PTR
from compiler.ir.values import Value

# For one call in the text. Printing `((a, b), (c, d))` and so on would double at each level.
_MOST_EXPANSIONS = 64
_THIN = types.Ref(types.UNIT)  # a method that is called through a vtable gets only the address


def _call(e: Emitter, call: typed.Call, destination: Value | None) -> Value | None:
    instance = Instance(call.function, call.type_args)
    name = e.unit.instances.intrinsic(instance)
    if name in ("structural_eq", "structural_ne"):
        return derived.compare(e, name, *call.args)
    if name == "symbol_address":
        return intrinsics.symbol_address(e, call.args[0])
    return invoke(e, instance, [e.operand(arg) for arg in call.args], destination)


def invoke(
    e: Emitter, instance: Instance, operands: list[Value], destination: Value | None
) -> Value | None:
    """The operands are as `Emitter.operand` gives them."""
    instances = e.unit.instances
    signature = instances.signature(instance)
    callee = instances.functions.get(instance)
    if callee is None:
        if name := instances.intrinsic(instance):
            return intrinsics.lower(
                e, name, intrinsics.Use(instance, signature, destination), operands
            )
        slot = e.unit.program.vtable_slot(instance)
        assert slot is not None, instance
        return _dispatch(e, slot, signature, operands, destination)
    e.expansions = e.expansions + 1 if e.expanding else 0
    if callee.is_expanded and callee not in e.expanding and e.expansions < _MOST_EXPANSIONS:
        return _expand(e, callee, operands, destination)
    line = [e.fault_line] if callee.takes_line else []
    return _emit(e, e.unit.function(callee), signature, operands, destination, line)


def _emit(
    e: Emitter,
    target: Value,
    signature: Signature,
    operands: list[Value],
    destination: Value | None,
    hidden: Sequence[Value] = (),
) -> Value | None:
    result = signature.result
    given = [v for v, type_ in zip(operands, signature.params, strict=True) if not is_void(type_)]
    if is_wide(result):
        destination = e.slot(result, "wide")
    if e.unit.is_returned_in_memory(result):
        assert destination
        given.insert(0, destination)
    args = [*flattened(given), *hidden]
    if isinstance(target, Function):
        value = e.b.call(target, args)
    else:
        type_, _, attrs = e.unit.convention(signature)
        value = e.b.call_pointer(target, type_, args, [PLAIN, *attrs])
    if result is types.NEVER:
        e.diverge()
    if is_wide(result):
        return e.result_from(result, destination)
    return value if e.is_scalar(result) else None


def _dispatch(
    e: Emitter, slot: int, signature: Signature, operands: list[Value], destination: Value | None
) -> Value | None:
    receiver, *rest = operands
    if not isinstance(receiver, Wide):  # `self: Rc<Self>`, in a copy that the callee owns
        wide = e.load(types.Ref(e.unit.instances.pointee(signature.params[0])), receiver)
        assert isinstance(wide, Wide)
        receiver = Wide(receiver, wide.extra)
    entry = e.b.gep(PTR, receiver.extra, (i32(slot),)) if slot else receiver.extra
    thin = signature._replace(params=(_THIN, *signature.params[1:]))
    return _emit(e, e.b.load(PTR, entry, "method"), thin, [receiver.pointer, *rest], destination)


def _call_value(e: Emitter, call: typed.CallValue, destination: Value | None) -> Value | None:
    callee = call.callee
    if isinstance(callee.type, types.FnPointer):
        pointer, signature = e.value(callee), e.unit.program.signature(callee.type)
        return _emit(e, pointer, signature, [e.operand(arg) for arg in call.args], destination)
    address = e.place(callee, writing=True)
    return call_at(e, callee.type, address, [e.operand(arg) for arg in call.args], destination)


def call_at(
    e: Emitter, callee: Type, address: Value, operands: list[Value], destination: Value | None
) -> Value | None:
    """Call the closure, function or function pointer that is at `address`, or behind it."""
    while is_pointer(callee):
        callee, address = callee.args[0], e.load(callee, address)
    if instance := e.unit.instances.called(callee):
        captures = [address] if isinstance(callee, types.Closure) else []
        return invoke(e, instance, [*captures, *operands], destination)
    signature = e.unit.program.signature(callee)
    if isinstance(callee, types.FnPointer):
        return _emit(e, e.load(callee, address), signature, operands, destination)
    method = signature._replace(params=(types.Ref(callee), *signature.params))
    return _dispatch(e, 0, method, [address, *operands], destination)


def _expand(
    e: Emitter, callee: Specialised, operands: list[Value], destination: Value | None
) -> Value | None:
    """Write a library function's body in place of its call."""
    body, type_ = callee.body, callee.signature.result
    assert body
    outer = e.slots, e.operands, e.labels, e.return_to, e.in_library
    e.slots, e.operands, e.labels, e.return_to, e.in_library = {}, {}, {}, None, True
    e.expanding.append(callee)
    for local, operand in zip(body.params, operands, strict=True):
        if is_void(local.type):
            e.variable(local)
        elif e.is_aggregate(local.type):
            e.slots[local] = operand
        elif local.mutable:
            e.store(operand, e.variable(local))
        else:
            e.operands[local] = operand
    if any(type(node) is typed.Return for node in typed.walk(body)):
        slot, end = e.result_slot_for(type_, destination), e.block("return")
        e.return_to = Targets(end, end, slot, len(e.guards))
        e.into(body.value, slot)
        e.fall_into(end)
        result = e.result_from(type_, slot)
    else:
        result = e.lower(body.value, destination)
    e.expanding.pop()
    e.slots, e.operands, e.labels, e.return_to, e.in_library = outer
    return result


RULES: Rules = {typed.Call: _call, typed.CallValue: _call_value}
