"""What Rust guarantees, stated on the instructions that the passes can gain from (ir/facts.py)."""

from compiler.analysis.heap import uses_collector
from compiler.ir.facts import IN_ARRAY, SAME_TYPE, holds
from compiler.ir.nodes import Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import PTR, ArrayType, NumberType, Type
from compiler.ir.values import ConstInt, Value


def state_facts(module: Module) -> None:
    fields = _array_fields(module)
    # Without a heap, alias analysis can follow every pointer, and the types would add nothing.
    has_heap = uses_collector(module)
    for function in module.definitions() if fields or has_heap else ():
        for instr in function.instrs():
            op = instr.op
            if op is Op.GEP and instr.element in fields and len(instr.args) == 3:
                instr.fact = None if isinstance(instr.args[2], ConstInt) else IN_ARRAY
            elif not has_heap or instr.fact:
                continue
            elif op is Op.LOAD or op is Op.STORE:
                type_ = instr.type if op is Op.LOAD else instr.args[0].type
                if (type_ is PTR or isinstance(type_, NumberType)) and _is_typed(instr.args[-1]):
                    instr.fact = holds(type_.text)
            elif instr.intrinsic == "memcpy":
                instr.fact = SAME_TYPE


def _array_fields(module: Module) -> set[Type]:
    """The arrays that are a struct's field, and those that are their rows."""
    found: set[Type] = set()
    for struct in module.structs.values():
        for field in struct.fields:
            while isinstance(field, ArrayType):
                found.add(field)
                field = field.element
    return found


def _is_typed(address: Value) -> bool:
    """A slot needs no fact, and the runtime makes addresses out of integers."""
    while type(address) is Instr and address.op is Op.GEP:
        address = address.args[0]
    return type(address) is not Instr or address.op not in (Op.ALLOCA, Op.INTTOPTR)
