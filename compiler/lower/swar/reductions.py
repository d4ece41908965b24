"""`llvm.vector.reduce.*`: combine the words, then the two halves of the word, and so on."""

from compiler.lower.legalize.words import Word, Words, ones
from compiler.lower.swar.formulas import FORMULAS
from compiler.lower.swar.packing import Lanes, Packing


def reduce_words(name: str, packing: Packing, words: Words) -> Word:
    """The answer is in the lowest lane; the bits above it may hold anything."""
    m, word = packing.words[0], words[0]
    for lanes, other in zip(packing.words[1:], words[1:], strict=True):
        word = _combine(name, m, word, other, lanes.filled)
    if name in ("or", "xor") or (name == "add" and m.width == 1):
        for power in reversed(range((m.filled - 1).bit_length())):  # the padding is neutral
            upper = word >> (m.width << power)
            word = (word | upper if name == "or" else word ^ upper).named("folded")
        return word
    if name == "add" and m.filled > 2:
        return _sum(m, word)
    while m.filled > 1:
        lower = m._replace(filled=(m.filled + 1) // 2)
        upper = (word >> lower.width * lower.filled).named("upper.half")
        word = _combine(name, lower, word & lower.all, upper, m.filled // 2)
        m = lower
    return word


def _combine(name: str, m: Lanes, a: Word, b: Word, filled: int) -> Word:
    """`b` has only `filled` lanes: the others get the value that changes nothing."""
    top = 1 << (m.width - 1)
    neutral = {"mul": 1, "and": 2 * top - 1, "umin": 2 * top - 1, "smin": top - 1, "smax": top}
    missing = Lanes(m.width, m.filled - filled).each(neutral.get(name, 0), "") << m.width * filled
    return FORMULAS[name](m, a, b | missing).named("combined")


def _sum(m: Lanes, word: Word) -> Word:
    """Add neighbours into wider fields until the total fits one; a product then adds them all."""
    most = m.filled * ones(m.width)
    while m.filled > 1 and most > ones(m.width):
        pairs = Lanes(2 * m.width, (m.filled + 1) // 2)
        even = pairs.each(ones(m.width), f"even {m.width}-bit fields")
        word = ((word & even) + ((word >> m.width) & even)).named("sums")
        m = pairs
    return word * m.low >> m.width * (m.filled - 1)
