"""Moving lanes between positions and words: what shuffles, casts and memory have in common."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import pairwise
from operator import or_

from compiler.lower.legalize.words import Mask, Word, Words, ones, reverse_fields
from compiler.lower.swar.packing import Packing

Position = tuple[int, int]  # a word's index and a bit in it
Moves = list[tuple[int, int]]  # from a bit of one word to a bit of another, by rising destination


def recut(words: Words, sizes: Sequence[int], new_sizes: Sequence[int]) -> Words:
    """Read the words as one string of bits, and split it into `new_sizes`, padded with zeros."""
    result, index, used = [], 0, 0
    for size in new_sizes:
        word, filled = words[0].like(0), 0
        while filled < size and index < len(words):
            word |= words[index] >> used << filled
            taken = min(size - filled, sizes[index] - used)
            filled, used = filled + taken, used + taken
            if used == sizes[index]:
                index, used = index + 1, 0
        result.append(word & Mask(ones(size), "all lanes"))
    return result


def slide_bits(chunks: Words, distance: int, mask: int, length: int, word_bits: int) -> Words:
    """`length` words of `(bits << distance) & mask`, each chunk being a word."""
    result = []
    for start in range(0, length * word_bits, word_bits):
        wanted, word = mask >> start & ones(word_bits), chunks[0].like(0)
        index, skip = divmod(start - distance, word_bits)
        if wanted & ones(word_bits - skip):
            word |= chunks[index] >> skip
        if wanted >> (word_bits - skip):
            word |= chunks[index + 1] << (word_bits - skip)
        result.append(word & wanted)
    return result


def restride(words: Words, bits: int, old: Packing, new: Packing) -> Words:
    """Lay the low `bits` of each lane out at another stride."""
    return route(words, bits, map(old.position, range(old.length)), new)


def route(words: Words, bits: int, sources: Iterable[Position], packing: Packing) -> Words:
    """A vector whose lanes are the `bits` bits at each of `sources`."""
    between: dict[tuple[int, int], Moves] = defaultdict(list)
    for lane, (source, source_bit) in enumerate(sources):
        target, target_bit = packing.position(lane)
        between[source, target].append((source_bit, target_bit))
    result = [words[0].like(0)] * len(packing.words)
    for (source, target), moves in between.items():
        result[target] |= _move(words[source], bits, moves, packing.word_bits)
    return result


def _move(word: Word, bits: int, moves: Moves, word_bits: int) -> Word:
    """The cheapest of the ways that fit the pattern, by a rough count of operations."""
    by_distance, by_source = defaultdict(list), defaultdict(list)
    for source, target in moves:
        by_distance[target - source].append(source)
        by_source[source].append(target)
    ways: list[tuple[int, Callable[[], Word]]] = [
        (3 * len(by_distance), partial(_shift_groups, word, bits, by_distance)),
        (4 * len(by_source), partial(_broadcast, word, bits, by_source)),
    ]
    steps = {(s2 - s1, t2 - t1) for (s1, t1), (s2, t2) in pairwise(moves)}
    if len(steps) == 1:
        ((old, new),), rounds = steps, (len(moves) - 1).bit_length()
        if old > 0 and bits == new == 1 and len(moves) <= old:
            ways.append((4, partial(_gather_bits, word, moves, old, word_bits)))
        if old > 0:
            ways.append((2 + 3 * rounds, partial(_respace, word, bits, moves, old, new)))
        if -old == new == bits:
            ways.append((2 + 5 * rounds, partial(_reverse, word, bits, moves)))
    return min(ways, key=lambda way: way[0])[1]()


def _fields(bits: int, starts: Iterable[int], name: str) -> Mask:
    return Mask(sum(ones(bits) << start for start in starts), name)


def _slide(word: Word, distance: int) -> Word:
    return word << distance if distance >= 0 else word >> -distance


def _shift_groups(word: Word, bits: int, by_distance: dict[int, list[int]]) -> Word:
    """Lanes that go equally far go together. The mask is put where it is the smaller number."""
    groups = []
    for distance, starts in by_distance.items():
        down = max(0, -distance)
        mask = _fields(bits, [start - down for start in starts], "lanes that move together")
        groups.append(((word >> down) & mask) << max(0, distance))
    return reduce(or_, groups)


def _broadcast(word: Word, bits: int, by_source: dict[int, list[int]]) -> Word:
    """A product copies a lane to every place where the other factor has a one."""
    copies = [
        ((word >> source) & Mask(ones(bits), "one lane")) * _fields(1, targets, "low bits")
        for source, targets in by_source.items()
    ]
    return reduce(or_, copies)


def _gather_bits(word: Word, moves: Moves, stride: int, word_bits: int) -> Word:
    """One multiplication copies each bit to its place at the top; no copies overlap or carry."""
    count, (first, target) = len(moves), moves[0]
    spaced = (word >> first) & _fields(1, range(0, count * stride, stride), "low bits")
    top = word_bits - count
    gatherer = _fields(1, [top - lane * (stride - 1) for lane in range(count)], "gatherer")
    return spaced * gatherer >> top << target


def _respace(word: Word, bits: int, moves: Moves, old: int, new: int) -> Word:
    """Lane i moves by i times the change of stride, in one round for each set bit of i."""
    places = [lane * old for lane in range(len(moves))]
    word = (word >> moves[0][0]) & _fields(bits, places, "lanes to move")
    rounds = range((len(moves) - 1).bit_length())
    for power in reversed(rounds) if new > old else rounds:  # so that no lane lands on another
        distance = (new - old) << power
        goes = _fields(bits, [p for i, p in enumerate(places) if i >> power & 1], "lanes that go")
        stays = Mask(_fields(bits, places, "") ^ goes, "lanes that stay")
        places = [place + distance * (i >> power & 1) for i, place in enumerate(places)]
        after = _fields(bits, places, "lanes after the move")
        unwanted = goes | (stays << distance if distance > 0 else stays >> -distance)
        # Shifting the whole word is cheaper, unless an unwanted copy would land on a lane.
        if unwanted & after:
            word = word & stays | _slide(word & goes, distance)
        else:
            word = (word | _slide(word, distance)) & after
        word.named("moved")
    return word << moves[0][1]


def _reverse(word: Word, bits: int, moves: Moves) -> Word:
    return reverse_fields(word >> moves[-1][0], bits, len(moves)) << moves[0][1]
