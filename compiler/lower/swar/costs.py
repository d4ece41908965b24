"""What an operation costs on packed words and lane by lane, roughly, in machine instructions."""

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import VectorType
from compiler.ir.values import Constant, Value
from compiler.lower.legalize.emitter import DIVISIONS, Emitter, known
from compiler.lower.legalize.rewriter import operands_of
from compiler.lower.legalize.words import BYTE_WIDTHS, Words, ones
from compiler.lower.swar.by_word import power_of_two_divisor
from compiler.lower.swar.find import REDUCE, operation
from compiler.lower.swar.forms import Form, Operand, vectors_among
from compiler.lower.swar.target import WORD_PAIR, VectorTarget

_LARGEST_IMMEDIATE = 2047
_MOST_ROUNDS = 16  # at several instructions each, and for at most three lanes to a word
_PAIR_PRODUCT = 6  # SSE2 makes a 64-bit product from three 32-bit ones
# Machine instructions for one lane, where that is more than one.
_COSTS = {
    **dict.fromkeys(("select", "smin", "smax", "umin", "umax", "abs"), 3),
    **dict.fromkeys(("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"), 6),
    **dict.fromkeys(("extractelement", "insertelement"), 4),
    "icmp": 2,
    "ctpop": 12,
    **dict.fromkeys(("shufflevector", "trunc", "zext", "sext"), 0),
}


def lane_cost(instr: Instr, operands: list[Operand], target: VectorTarget) -> int:
    """Taking the lanes out, the work, and packing the result."""
    each = _COSTS.get(operation(instr).removeprefix(REDUCE), 1)
    if instr.op is Op.INSERTELEMENT and isinstance(instr.args[2], Constant):
        each = 0
    sources = operands[:1] if instr.op is Op.SHUFFLEVECTOR else operands  # each lane has only one
    for form, arg in zip(sources, operands_of(instr), strict=False):
        if isinstance(form, Form) and form.words and not (form.splat or isinstance(arg, Constant)):
            each += 1 if form.lanes else min(2, form.packing.per_word)
    if not isinstance(instr.type, VectorType):
        return each * vectors_among(operands)[0].type.count
    is_only_stored = all(user.op is Op.STORE for user in instr.users)
    if is_only_stored and instr.type.element.bits in BYTE_WIDTHS:
        return (each + 1) * instr.type.count
    return (each + min(3, target.packing(instr.type).per_word)) * instr.type.count


def needs_too_many_rounds(emit: Emitter, instr: Instr, operands: list[Operand]) -> bool:
    """Whether it is a long multiplication or division that is certain to be slower on words."""
    name = operation(instr).removeprefix(REDUCE)
    vectors = vectors_among(operands)
    last, width = vectors[-1], vectors[-1].type.element.bits
    if instr.op in DIVISIONS:
        return width > _MOST_ROUNDS and not power_of_two_divisor(name, last)
    if name != "mul" or any(vector.splat for vector in vectors):
        return False
    factor_bits = emit.possible(last.words[0].value) & ones(width) if last.words else ones(width)
    return factor_bits.bit_count() > _MOST_ROUNDS


def new_steps(results: Words, first_id: int) -> list[Instr]:
    """The instructions from `first_id` on that the results depend on."""
    stack: list[Value] = [word.value for word in results]
    steps: dict[Instr, None] = {}
    while stack:
        value = stack.pop()
        if isinstance(value, Instr) and value.id >= first_id and value not in steps:
            steps[value] = None
            stack += value.args
    return list(steps)


def word_cost(steps: list[Instr], target: VectorTarget) -> int:
    """The steps, and once for each wide mask the instructions that build or load it."""
    constants = {known(arg) or 0 for step in steps for arg in step.args}
    masks = sum(constant > _LARGEST_IMMEDIATE for constant in constants)
    products = sum(step.op is Op.MUL and step.type is WORD_PAIR for step in steps)
    mask_cost = 1 if target.has_sse else target.word_bits // 16
    return len(steps) + masks * mask_cost + products * _PAIR_PRODUCT
