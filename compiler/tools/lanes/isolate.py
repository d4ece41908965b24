"""One vector instruction, lifted out of its function so that it can be stepped through or timed."""

from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.types import I1, PTR, VOID, VectorType, function_type
from compiler.ir.values import Value
from compiler.lower.swar.find import only_forwards

NAME = "operation"
_MOST_INSTRUCTIONS = 4


def computes_with_vectors(instr: Instr) -> bool:
    has_vector = any(isinstance(value.type, VectorType) for value in (instr, *instr.args))
    return has_vector and not only_forwards(instr) and instr.op not in (Op.LOAD, Op.STORE)


def _affects_lowering(value: Value, user: Instr) -> bool:
    """Whether `value` changes its user's code, as a splat or a comparison's mask does."""
    if not isinstance(value, Instr) or not isinstance(value.type, VectorType):
        return False
    if value.op is Op.INSERTELEMENT:
        return user.op is Op.SHUFFLEVECTOR and not any(user.indices)
    if value.op is Op.SHUFFLEVECTOR:
        return not any(value.indices)
    return value.op is Op.ICMP and value.args[0].type is not value.type and value.type.element is I1


def _group(instr: Instr) -> list[Instr]:
    """The instruction, preceded by the operands that affect how it is lowered."""
    feeders = [
        arg for arg in instr.args if isinstance(arg, Instr) and _affects_lowering(arg, instr)
    ]
    group = list(dict.fromkeys([member for feeder in feeders for member in _group(feeder)]))
    return [*group, instr] if len(group) < _MOST_INSTRUCTIONS else [instr]


def isolate(instr: Instr, through_memory: bool = False) -> Function:
    """The only function of a new module. It takes the operands and returns the result.

    `through_memory`, it takes their addresses instead, and last that of the result.
    """
    group = _group(instr)
    args = [arg for member in group for arg in member.args]
    inputs = list(dict.fromkeys(a for a in args if isinstance(a, Local) and a not in group))
    if through_memory:
        signature, names = function_type(VOID, [PTR] * (len(inputs) + 1)), []
    else:
        signature = function_type(instr.type, [value.type for value in inputs])
        names = [value.name for value in inputs]
    function = Function(Module(), NAME, signature, names, attrs=["noinline"])
    builder = Builder(function.add_block("entry"))
    copies: dict[Value, Value] = {
        value: builder.load(value.type, param) if through_memory else param
        for value, param in zip(inputs, function.params, strict=False)
    }
    for member in group:
        if callee := member.callee:
            copies[callee] = function.module.declare(callee.name, callee.signature)
        copies[member] = builder.copy(member, [copies.get(arg, arg) for arg in member.args])
    if through_memory:
        builder.store(copies[instr], function.params[-1])
    builder.ret(None if through_memory else copies[instr])
    return function
