"""Products of very wide integers, by a call to one generated function that loops over words.

Written out, a product of n words takes n² instructions.

Before:
    %r = mul i512 %a, %b

After:
    store i512 0, ptr %product, align 8
    store i512 %a, ptr %left, align 8
    store i512 %b, ptr %right, align 8
    call void @rx.mul.words(ptr %product, ptr %left, ptr %right, i64 8)
    %r = load i512, ptr %product, align 8
"""

from functools import partial

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import PTR, VOID, array_type, function_type, int_type
from compiler.ir.values import const
from compiler.lower.legalize.emitter import Emitter, bits_of, is_wide, resized
from compiler.lower.legalize.multiword import high_product
from compiler.lower.legalize.rewriter import Rewriter
from compiler.lower.legalize.words import INLINE_WORDS, Word, word_count


def expand_products(module: Module, ctx: Context) -> None:
    word_bits = ctx.target.word_bits
    is_long = partial(_is_long_product, word_bits=word_bits)
    if affected := [f for f in module.definitions() if any(map(is_long, f.instrs()))]:
        multiplier = _write_multiplier(module, word_bits)
        for function in affected:
            _ProductExpander(function, ctx, multiplier).run()


def _is_long_product(instr: Instr, word_bits: int) -> bool:
    return instr.op is Op.MUL and is_wide(instr.type, INLINE_WORDS * word_bits)


class _ProductExpander(Rewriter):
    def __init__(self, function: Function, ctx: Context, multiplier: Function) -> None:
        super().__init__(function, ctx)
        self._multiplier = multiplier
        self._buffers: dict[int, list[Instr]] = {}  # by word count; all products share them

    def rewrite(self, instr: Instr) -> bool:
        if not _is_long_product(instr, self.word_bits):
            return False
        builder, count = self.builder, word_count(bits_of(instr.type), self.word_bits)
        word, whole = self.emit.word_type, int_type(count * self.word_bits)
        align = self.word_bits // 8
        if count not in self._buffers:
            names = ("product", "left", "right")
            self._buffers[count] = [self.slot(array_type(word, count), name) for name in names]
        product, *factors = self._buffers[count]
        builder.store(const(whole, 0), product, align=align)
        for value, slot in zip(instr.args, factors, strict=True):
            builder.store(resized(builder, value, whole.bits), slot, align=align)
        call = builder.call(self._multiplier, [product, *factors, const(word, count)])
        why = f"a product of {count} words is too long to write out"
        self.ctx.remark(instr, f"{why}: calls {self._multiplier.ref}", call)
        result = builder.load(whole, product, align=align)
        self.replace(instr, resized(builder, result, bits_of(instr.type)))
        return True


def _write_multiplier(module: Module, word_bits: int) -> Function:
    """Long multiplication: row `i` adds `left * right[i]` to `product`, from its word `i` up."""
    name = module.unused_name("rx.mul.words")  # pasted IR may have one already
    word = int_type(word_bits)
    signature = function_type(VOID, [PTR, PTR, PTR, word])
    params = ["product", "left", "right", "count"]
    function = Function(module, name, signature, params, internal=True)
    names = ("entry", "row", "column", "next", "done")
    entry, row, column, next_row, done = (function.add_block(name) for name in names)
    emit = Emitter(function, word_bits)
    builder, (product, left, right, count) = emit.builder, function.params
    builder.jump(row)

    emit.enter(row)
    i = emit.word(builder.phi(word, "i"))
    b = emit.word(builder.load(word, builder.gep(word, right, [i.value]), "b"))
    builder.jump(column)

    emit.enter(column)
    j, carry = (emit.word(builder.phi(word, name)) for name in ("j", "carry"))
    a = emit.word(builder.load(word, builder.gep(word, left, [(j - i).value]), "a"))
    place = builder.gep(word, product, [j.value], "place")
    carried = emit.word(builder.load(word, place)) + carry
    total = (carried + a * b).named("total")
    builder.store(total.value, place)

    def wrapped(sum_: Word, term: Word) -> Word:
        return emit.to_word(emit.compare("ult", sum_, term))

    next_carry = high_product(emit, a, b) + wrapped(carried, carry) + wrapped(total, carried)
    next_j = j + 1
    builder.branch(emit.compare("ult", next_j, emit.word(count)).value, column, next_row)

    emit.enter(next_row)
    next_i = i + 1
    builder.branch(emit.compare("ult", next_i, emit.word(count)).value, row, done)
    emit.enter(done)
    builder.ret()

    for phi, first, before, following, latch in (
        (i, i.like(0), entry, next_i, next_row),
        (j, i, row, next_j, column),
        (carry, i.like(0), row, next_carry, column),
    ):
        phi.value.add_incoming(first.value, before)
        phi.value.add_incoming(following.value, latch)
    return function
