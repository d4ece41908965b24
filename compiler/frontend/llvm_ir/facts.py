"""Reads back the facts that our own front ends state. ir/facts.py lists them."""

from compiler.frontend.llvm_ir.tokens import Cursor, bare_name
from compiler.ir.facts import HOLDS, IN_ARRAY, NO_WRAP, NOT_NULL, SAME_TYPE, Fact, holds
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import ArrayType, IntType

_PLAIN = {f"!{fact.name}": fact for fact in (NO_WRAP, IN_ARRAY, NOT_NULL, SAME_TYPE)}


def read_fact(cursor: Cursor, start: int, end: int) -> Fact | None:
    """The fact among the metadata between two tokens, if there is one."""
    tokens = cursor.tokens[start:end]
    for at, token in enumerate(tokens):
        if token in _PLAIN:
            return _PLAIN[token]
        if token == f"!{HOLDS}" and "}" in tokens[at:]:
            quoted = [each.lstrip("!") for each in tokens[at : tokens.index("}", at)]]
            return holds(*(bare_name(each) for each in quoted if each.startswith('"')))
    return None


def fits(fact: Fact, instr: Instr) -> bool:
    if fact is NO_WRAP:
        return instr.op in (Op.ADD, Op.SUB, Op.MUL) and isinstance(instr.type, IntType)
    if fact is IN_ARRAY:
        return instr.op is Op.GEP and isinstance(instr.element, ArrayType) and len(instr.args) == 3
    if fact is NOT_NULL:
        return instr.op is Op.GEP
    if fact is SAME_TYPE:
        return instr.intrinsic == "memcpy"
    return instr.op in (Op.LOAD, Op.STORE) and not instr.volatile and bool(fact.details)
