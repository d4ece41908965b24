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

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import I64, PTR, VOID, IntType, array_type, function_type, int_type
from compiler.ir.values import const
from compiler.lower.legalize.emitter import Emitter, bits_of, resized
from compiler.lower.legalize.multiword import high_product
from compiler.lower.legalize.rewriter import Rewriter
from compiler.lower.legalize.words import INLINE_WORDS, WORD_BITS, Word, word_count


def expand_products(module: Module, ctx: Context) -> None:
    if affected := [f for f in module.definitions() if any(map(_is_long_product, f.instrs()))]:
        multiplier = _write_multiplier(module)
        for function in affected:
            _ProductExpander(function, ctx, multiplier).run()


def _is_long_product(instr: Instr) -> bool:
    type_ = instr.type
    return (
        instr.op is Op.MUL and isinstance(type_, IntType) and word_count(type_.bits) > INLINE_WORDS
    )


class _ProductExpander(Rewriter):
    def __init__(self, function: Function, ctx: Context, multiplier: Function) -> None:
        super().__init__(function, ctx)
        self._multiplier = multiplier
        self._buffers: dict[int, list[Instr]] = {}  # by word count; all products share them

    def rewrite(self, instr: Instr) -> bool:
        if not _is_long_product(instr):
            return False
        builder, count = self.builder, word_count(bits_of(instr.type))
        whole = int_type(count * WORD_BITS)
        if count not in self._buffers:
            names = ("product", "left", "right")
            self._buffers[count] = [self.slot(array_type(I64, count), name) for name in names]
        product, *factors = self._buffers[count]
        builder.store(const(whole, 0), product, align=8)
        for value, slot in zip(instr.args, factors, strict=True):
            builder.store(resized(builder, value, whole.bits), slot, align=8)
        call = builder.call(self._multiplier, [product, *factors, const(I64, count)])
        why = f"a product of {count} words is too long to write out"
        self.ctx.remark(instr, f"{why}: calls {self._multiplier.ref}", call)
        result = builder.load(whole, product, align=8)
        self.replace(instr, resized(builder, result, bits_of(instr.type)))
        return True


def _write_multiplier(module: Module) -> Function:
    """Long multiplication: row `i` adds `left * right[i]` to `product`, from its word `i` up."""
    name = module.unused_name("rx.mul.words")  # pasted IR may have one already
    signature = function_type(VOID, [PTR, PTR, PTR, I64])
    params = ["product", "left", "right", "count"]
    function = Function(module, name, signature, params, internal=True)
    names = ("entry", "row", "column", "next", "done")
    entry, row, column, next_row, done = (function.add_block(name) for name in names)
    emit = Emitter(function)
    builder, (product, left, right, count) = emit.builder, function.params
    builder.jump(row)

    emit.enter(row)
    i = emit.word(builder.phi(I64, "i"))
    b = emit.word(builder.load(I64, builder.gep(I64, right, [i.value]), "b"))
    builder.jump(column)

    emit.enter(column)
    j, carry = (emit.word(builder.phi(I64, name)) for name in ("j", "carry"))
    a = emit.word(builder.load(I64, builder.gep(I64, left, [(j - i).value]), "a"))
    place = builder.gep(I64, product, [j.value], "place")
    partial = emit.word(builder.load(I64, place)) + carry
    total = (partial + a * b).named("total")
    builder.store(total.value, place)

    def wrapped(sum_: Word, term: Word) -> Word:
        return emit.resize(emit.compare("ult", sum_, term), WORD_BITS)

    next_carry = high_product(emit, a, b) + wrapped(partial, carry) + wrapped(total, partial)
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
