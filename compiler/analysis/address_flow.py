"""Escape analysis for one address: the values derived from it, and the uses that let it escape.

It is followed through plain variables too, so the answer is as good before `mem2reg` as after.
"""

from dataclasses import dataclass, field

from compiler.ir.nodes import Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.types import PTR, holds_pointer

_DERIVING = (Op.GEP, Op.PHI, Op.SELECT, Op.BITCAST)
_HARMLESS = (Op.LOAD, Op.ICMP, Op.RET)  # the caller follows what is returned


@dataclass
class AddressFlow:
    values: dict[Local, None]  # an ordered set of all that may point into the same object
    escapes: list[Instr] = field(default_factory=list)
    passed: list[tuple[Instr, Local]] = field(default_factory=list)  # calls, and to which parameter


def follow_address(address: Local) -> AddressFlow:
    flow = AddressFlow({address: None})
    variables: set[Instr] = set()
    pending = [address]
    while pending:
        value = pending.pop()
        for user in value.users:
            for derived in _step(flow, variables, value, user):
                if derived not in flow.values:
                    flow.values[derived] = None
                    pending.append(derived)
    return flow


def _step(flow: AddressFlow, variables: set[Instr], value: Local, user: Instr) -> list[Instr]:
    """Note one use of `value`, and return the values that it gives rise to."""
    if user.op in _DERIVING:
        return [user]
    if user.op is Op.STORE:
        stored, target = user.args
        if stored is not value or target in variables:
            return []
        if isinstance(target, Instr) and _is_plain_variable(target):
            variables.add(target)
            return [load for load in target.users if load.op is Op.LOAD]
    elif user.op in _HARMLESS:
        return []
    elif (callee := user.callee) and not (callee.blocks and callee.signature.variadic):
        if callee.blocks:  # the runtime keeps no address that it is given
            pairs = zip(user.args[1:], callee.params, strict=True)
            flow.passed += [(user, param) for arg, param in pairs if arg is value]
        return [user] if holds_pointer(user.type) else []
    flow.escapes.append(user)
    return []


def _is_plain_variable(slot: Instr) -> bool:
    return slot.op is Op.ALLOCA and all(
        (user.op is Op.LOAD and user.type is PTR)
        or (user.op is Op.STORE and user.args[0] is not slot)
        for user in slot.users
    )


def capturing_params(module: Module) -> set[Local]:
    """The pointer parameters whose function may keep a copy beyond its return."""
    capturing: set[Local] = set()
    passed_from: dict[Local, set[Local]] = {}
    for function in module.definitions():
        for param in function.params:
            if param.type is PTR:
                flow = follow_address(param)
                if flow.escapes:
                    capturing.add(param)
                for _, receiver in flow.passed:
                    passed_from.setdefault(receiver, set()).add(param)
    pending = list(capturing)
    while pending:
        new = passed_from.get(pending.pop(), set()) - capturing
        capturing |= new
        pending += new
    return capturing
