"""Loading and storing a vector. In memory its lanes lie bit after bit, with no padding between."""

from compiler.ir.types import VectorType
from compiler.lower.legalize.memory import Place, load_words, store_words
from compiler.lower.legalize.words import BYTE_WIDTHS
from compiler.lower.swar.forms import Converter, Form
from compiler.lower.swar.target import WORD_PAIR

# Loading more lanes would run out of registers, so the rest are extracted from their words.
_MOST_LOADED_LANES = 12


def load_vector(convert: Converter, type_: VectorType, place: Place) -> Form:
    """Loads it as words and, if possible, as lanes. Unused loads are deleted later."""
    emit, size = convert.emit, _size(convert, type_)
    chunks = load_words(emit, place, size)
    if place.volatile:  # unused volatile loads cannot be deleted, so load each byte once
        return convert.from_bits(type_, chunks)
    for index in range(_whole_pairs(convert, type_)):
        pair = place.plus(16 * index).load(emit, WORD_PAIR)
        convert.registers.remember(pair, chunks[2 * index : 2 * index + 2])
    form = convert.from_bits(type_, chunks)
    if type_.element.bits in BYTE_WIDTHS:
        offsets = range(0, size, type_.element.bits // 8)[:_MOST_LOADED_LANES]
        lanes = [place.plus(offset).load(emit, type_.element) for offset in offsets]
        form.lanes = lanes + [convert.lane(form, i) for i in range(len(lanes), type_.count)]
    return form


def store_vector(convert: Converter, form: Form, place: Place) -> None:
    emit, width = convert.emit, form.type.element.bits
    if width in BYTE_WIDTHS and (convert.target.no_swar or not form.words):
        for index, lane in enumerate(convert.lanes(form)):
            place.plus(index * width // 8).store(emit, lane)
        return
    chunks, pairs = convert.to_bits(form), _whole_pairs(convert, form.type)
    for index, pair in enumerate(convert.registers.join(chunks[: 2 * pairs])):
        place.plus(16 * index).store(emit, pair)
    rest = _size(convert, form.type) - 16 * pairs
    store_words(emit, place.plus(16 * pairs), rest, chunks[2 * pairs :])


def _size(convert: Converter, type_: VectorType) -> int:
    return convert.emit.function.module.layout.store_size(type_)


def _whole_pairs(convert: Converter, type_: VectorType) -> int:
    """How many 16-byte pieces have the same layout in memory as in an SSE register."""
    has_padding = convert.target.word_bits % type_.element.bits != 0
    return _size(convert, type_) // 16 if convert.target.has_sse and not has_padding else 0
