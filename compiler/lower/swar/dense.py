"""A short cut for vectors such as `<18 x i7>`, whose words have padding that memory lacks.

Repacking costs a few operations each way. An instruction that only shifts bits, between a load and
a store, is cheaper in the layout of memory, even though a lane may then straddle two words.
"""

from collections import defaultdict
from operator import or_

from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import VectorType
from compiler.lower.legalize.emitter import known
from compiler.lower.legalize.words import ones, word_count
from compiler.lower.swar.forms import Converter, Form
from compiler.lower.swar.moves import slide_bits

_MOST_SLIDES = 2

# For an operand and a distance in bits, the bits of the result that come that far from it.
Slides = dict[tuple[int, int], int]


def slide_densely(convert: Converter, instr: Instr, operands: list[Form]) -> Form | None:
    """The result, if the short cut applies."""
    type_, word_bits = instr.type, convert.emit.word_bits
    # Without padding the two layouts are the same, and there is no repacking to save.
    if not isinstance(type_, VectorType) or word_bits % type_.element.bits == 0:
        return None
    slides = _slides(instr, type_, operands)
    # Each slide costs shifts and a mask, and any user but a store needs the repacking anyway.
    if not 0 < len(slides) <= _MOST_SLIDES or any(user.op is not Op.STORE for user in instr.users):
        return None
    bits = [convert.emit.number(0)] * word_count(type_.count * type_.element.bits, word_bits)
    for (operand, distance), mask in slides.items():
        source = operands[operand].bits
        if source is None:  # this operand did not come from memory
            return None
        bits = list(map(or_, bits, slide_bits(source, distance, mask, len(bits), word_bits)))
    return convert.from_bits(type_, bits)


def _slides(instr: Instr, type_: VectorType, operands: list[Form]) -> Slides:
    width = type_.element.bits
    slides: Slides = defaultdict(int)
    if instr.op is Op.SHUFFLEVECTOR:
        for lane, pick in enumerate(instr.indices):
            operand, source = divmod(pick, operands[0].type.count)
            slides[operand, (lane - source) * width] |= ones(width) << lane * width
    elif instr.op in (Op.SHL, Op.LSHR) and (amount := known(instr.args[1])) and amount < width:
        kept = ones(width - amount) * (ones(width * type_.count) // ones(width))
        slides = {(0, amount): kept << amount} if instr.op is Op.SHL else {(0, -amount): kept}
    return slides
