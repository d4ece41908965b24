"""What one instruction simplifies to, given its operands' definitions.

Constants are folded first. Then arithmetic goes to the table in algebra.py, and what is not
arithmetic has a function here. The answer is the simpler value and the reason; it may be the
instruction itself, rewritten in place.
"""

from collections.abc import Callable

from compiler.analysis.known_bits import packed_field
from compiler.analysis.nulls import why_not_null
from compiler.ir.nodes import Instr, made_by
from compiler.ir.ops import FLOAT_CASTS, Op
from compiler.ir.types import I1, I32, IntType
from compiler.ir.values import NULL, TRUE, Constant, ConstInt, Value, const, zero
from compiler.passes.helpers import algebra, float_algebra
from compiler.passes.helpers.folding import evaluate
from compiler.passes.helpers.patterns import Matcher, Simpler, rewrite

_by_algebra = Matcher(algebra.RULES).apply
_FARTHEST = 4  # insertions that are looked through


def simplify(instr: Instr) -> Simpler:
    rule = _RULES.get(instr.op)
    if rule is None:
        return None
    for arg in instr.args:
        if not isinstance(arg, Constant):
            return rule(instr)
    folded = evaluate(instr, instr.args)
    return (folded, "its operands are constants") if folded else rule(instr)


def simplified(instr: Instr) -> Value:
    """For an instruction that was just made, and that nothing uses yet."""
    while simpler := simplify(instr):
        if simpler[0] is not instr:
            instr.erase()
            return simpler[0]
    return instr


def only_value(phi: Instr) -> Value | None:
    """The one value, other than itself, that a phi can have."""
    found = None
    for arg in phi.args:
        if arg is not phi and arg is not found:
            if found is not None:
                return None
            found = arg
    return found


def is_only_tested_for_zero(instr: Instr) -> bool:
    none = zero(instr.type)
    return all(
        user.op is Op.ICMP and user.predicate in ("eq", "ne") and user.args[1] is none
        for user in instr.users
    )


def _compare(instr: Instr) -> Simpler:
    left, right = instr.args
    if right is NULL and instr.predicate in ("eq", "ne"):
        if why := why_not_null(left):
            return const(I1, instr.predicate == "ne"), why
        choice = made_by(left, Op.SELECT)
        if choice and choice.args[1] is NULL and why_not_null(choice.args[2]):
            negated = const(I1, instr.predicate == "ne")
            return rewrite(instr, Op.XOR, choice.args[0], negated), "only one choice is null"
    return _by_algebra(instr)


def _branch(instr: Instr) -> Simpler:
    inversion = made_by(instr.args[0], Op.XOR) if instr.args else None
    if inversion and inversion.args[1] is TRUE:
        instr.set_arg(0, inversion.args[0])
        instr.set_blocks(reversed(instr.blocks))
        return instr, "swapping the targets saves negating the condition"
    return None


def _bitcast(instr: Instr) -> Simpler:
    if instr.args[0].type is instr.type:
        return instr.args[0], "it already has this type"
    if not (inner := made_by(instr.args[0], Op.BITCAST)):
        return None
    if inner.args[0].type is instr.type:
        return inner.args[0], "the second cast undoes the first"
    return rewrite(instr, Op.BITCAST, inner.args[0]), "two casts combine"


def _address(instr: Instr) -> Simpler:
    is_base = True
    for position, index in enumerate(instr.args[1:], 1):
        if type(index) is Instr and index.op is Op.SEXT and index.args[0].type is I32:
            instr.set_equal_arg(position, index.args[0])
            return instr, "an address sign-extends its indices by itself"
        is_base = is_base and type(index) is ConstInt and not index.value
    if not is_base:
        return None
    return instr.args[0], "it adds nothing to its base"


def _phi(instr: Instr) -> Simpler:
    value = only_value(instr)
    return (value, "every path gives the same value") if value else None


def _extract_value(instr: Instr) -> Simpler:
    whole, path = instr.args[0], instr.indices
    while (insert := made_by(whole, Op.INSERTVALUE)) and insert.indices[0] != path[0]:
        whole = insert.args[0]
    if insert and insert.indices == path:
        return insert.args[1], "that is what was inserted there"
    if whole is not instr.args[0]:
        return rewrite(instr, Op.EXTRACTVALUE, whole), "the insertions are into other members"
    return None


def _extract_element(instr: Instr) -> Simpler:
    vector, lane = instr.args
    for _ in range(_FARTHEST):
        if not (insert := made_by(vector, Op.INSERTELEMENT)):
            break
        vector, value, other = insert.args
        if other is lane:
            return value, "that is what was inserted there"
        if type(other) is not ConstInt or type(lane) is not ConstInt or other.value == lane.value:
            break
    return None


def _truncate(instr: Instr) -> Simpler:
    if isinstance(instr.type, IntType) and (field := packed_field(instr.args[0], instr.type)):
        return field, "that is what was packed into these bits"
    return _by_algebra(instr)


def _only_constants(_: Instr) -> Simpler:
    return None


_RULES: dict[Op, Callable[[Instr], Simpler]] = {
    **{rule.match[0]: _by_algebra for rule in algebra.RULES if isinstance(rule.match[0], Op)},
    **dict.fromkeys((Op.PTRTOINT, Op.INTTOPTR, Op.LOAD, Op.CALL), _only_constants),
    **dict.fromkeys((Op.INSERTVALUE, Op.INSERTELEMENT, Op.SHUFFLEVECTOR), _only_constants),
    **dict.fromkeys((*FLOAT_CASTS, Op.FREM), _only_constants),
    **float_algebra.RULES,
    Op.ICMP: _compare,
    Op.TRUNC: _truncate,
    Op.BITCAST: _bitcast,
    Op.BR: _branch,
    Op.GEP: _address,
    Op.PHI: _phi,
    Op.EXTRACTVALUE: _extract_value,
    Op.EXTRACTELEMENT: _extract_element,
}
