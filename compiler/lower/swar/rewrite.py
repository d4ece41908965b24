"""`swar-rewrite`: replace each marked operation by operations on words.

The word sequence is emitted and its cost counted. If working lane by lane is cheaper, that is
emitted too, and the unused sequence is deleted. Arguments, results and phis keep their vector types
until `swar-legalize`; glue.py converts at those places.

Before:
    %r = add <8 x i8> %a, %b

After:
    %a.w0 = bitcast <8 x i8> %a to i64               <- glue
    %v8 = and i64 %a.w0, 9187201950435737471         <- 0x7f7f…: clear each lane's top bit
    %b.w0 = bitcast <8 x i8> %b to i64
    %v9 = and i64 %b.w0, 9187201950435737471
    %low.sums = add i64 %v8, %v9                     <- so no carry reaches the next lane
    %v11 = xor i64 %a.w0, %b.w0
    %top.sums = and i64 %v11, -9187201950435737472   <- 0x8080…: add the top bits, without carry
    %r.w0 = xor i64 %low.sums, %top.sums
    %r = bitcast i64 %r.w0 to <8 x i8>               <- glue
"""

from functools import partial, reduce
from operator import add

from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import IntType, Type, VectorType, array_type
from compiler.ir.values import Constant, Value
from compiler.lower.legalize.emitter import bits_of, known
from compiler.lower.legalize.intrinsics import IntrinsicExpander
from compiler.lower.legalize.memory import Place
from compiler.lower.legalize.rewriter import Rewriter, operands_of
from compiler.lower.legalize.words import BYTE_WIDTHS, Word, Words
from compiler.lower.swar.access import load_vector, store_vector
from compiler.lower.swar.by_lane import ByLane
from compiler.lower.swar.by_word import ByWord
from compiler.lower.swar.costs import lane_cost, needs_too_many_rounds, new_steps, word_cost
from compiler.lower.swar.dense import slide_densely
from compiler.lower.swar.find import REDUCE, Marks
from compiler.lower.swar.forms import Converter, Form, Operand, vectors_among
from compiler.lower.swar.formulas import FORMULAS
from compiler.lower.swar.glue import Glue, put_together, take_apart
from compiler.lower.swar.schedule import Scheduler
from compiler.lower.swar.target import VectorTarget


def rewrite_function(function: Function, ctx: Context, target: VectorTarget) -> "VectorRewriter":
    def has_no_formula(call: Instr) -> bool:
        name = call.intrinsic or ""
        is_marked = any(target.lacks_within(value.type) for value in (call, *call.args))
        return is_marked and name not in FORMULAS and not name.startswith(REDUCE)

    # `ctlz`, `fshl` and the like first become vector operations that do have one.
    if any(instr.intrinsic and has_no_formula(instr) for instr in function.instrs()):
        IntrinsicExpander(function, ctx, has_no_formula).run()
    for instr in function.instrs():
        if instr.op is Op.STORE:
            _store_without_cast(instr, target)
    rewriter = VectorRewriter(function, ctx, target)
    rewriter.run()
    scheduler = Scheduler(rewriter.emit.first_id)
    for block in function.blocks:
        scheduler.run(block)
    return rewriter


def _store_without_cast(store: Instr, target: VectorTarget) -> None:
    """A bitcast changes no bit in memory, so the vector itself can be stored."""
    value = store.args[0]
    if isinstance(value, Instr) and value.op is Op.BITCAST and target.lacks(value.args[0].type):
        store.align = Place.of(store, store.function.module.layout).align
        store.set_arg(0, value.args[0])


class VectorRewriter(Rewriter):
    def __init__(self, function: Function, ctx: Context, target: VectorTarget) -> None:
        super().__init__(function, ctx)
        self.target = target
        self.marks = Marks(function, target)
        self.glue = Glue()
        self.convert = Converter(self.emit, target)
        self.by_word = ByWord(self.convert)
        self.by_lane = ByLane(self.convert)
        self.forms: dict[Value, Form] = {}
        self._replaced_ctpops: set[Instr] = set()
        self._taken_apart: dict[tuple[Value, Block], Form] = {}

    def rewrite(self, instr: Instr) -> bool:
        if not self.marks.must_rewrite(instr):
            return instr in self._replaced_ctpops
        operands = [self._operand(arg) for arg in operands_of(instr)]
        if instr.op is Op.STORE:
            assert isinstance(operands[0], Form)
            store_vector(self.convert, operands[0], Place.of(instr, self.layout))
            self._remark_on_memory(instr, operands[0].type)
        elif instr.op is Op.LOAD:
            assert isinstance(instr.type, VectorType)
            self._define(instr, load_vector(self.convert, instr.type, Place.of(instr, self.layout)))
            self._remark_on_memory(instr, instr.type)
        else:
            self._define(instr, self._lower(instr, operands))
        return True

    def _lower(self, instr: Instr, operands: list[Operand]) -> Operand:
        """By the first method that applies."""
        remark, first = partial(self.ctx.remark, instr), operands[0]
        if instr.op is Op.BITCAST:
            if isinstance(first, Form) and first.stride > first.type.element.bits:
                self._count_flags(instr, first)
            remark("the same bits, regrouped into the words of the new type")
            return self.convert.bitcast(first, instr.type)
        index = known(instr.args[-1])
        if instr.op is Op.EXTRACTELEMENT and isinstance(first, Form) and index is not None:
            remark("the index is constant, so the lane's position is known")
            return self.convert.lane(first, index % first.type.count)
        if self.target.scalarises_any(instr):
            why = "SWAR is switched off" if self.target.no_swar else "a lane is wider than a word"
            remark(f"lane by lane: {why}")
            return self.by_lane.lower(instr, operands)
        is_variable_insert = instr.op is Op.INSERTELEMENT and index is None
        if is_variable_insert and _has_addressable_lanes(instr.type, self.target):
            remark("through the stack: an address is cheaper than choosing a word")
            return self._insert_in_memory(*operands)
        if slid := slide_densely(self.convert, instr, vectors_among(operands)):
            remark("it only slides bits between a load and a store, so they are not repacked")
            return slid
        if needs_too_many_rounds(self.emit, instr, operands):
            remark("lane by lane, which is cheaper here: packed words would take a round per bit")
            return self.by_lane.lower(instr, operands)
        return self._lower_by_cost(instr, operands)

    def _lower_by_cost(self, instr: Instr, operands: list[Operand]) -> Operand:
        first_id = self.function.next_id
        result = self.by_word.lower(instr, operands)
        made = [result] if isinstance(result, Word) else self._registers_of(result)
        steps = new_steps(made, first_id)
        cost, other = word_cost(steps, self.target), lane_cost(instr, operands, self.target)
        if cost > other:
            why = f"about {other} instructions, against {cost} on packed words"
            self.ctx.remark(instr, f"lane by lane, which is cheaper here: {why}")
            return self.by_lane.lower(instr, operands)
        self.ctx.remark(instr, _describe(instr, len(steps), other))
        return result

    def _registers_of(self, form: Form) -> Words:
        """The registers that hold its words; none if it exists only as separate lanes."""
        return self.convert.registers.join(form.words or [])

    def _count_flags(self, bitcast: Instr, mask: Form) -> None:
        """Packing a mask does not change how many bits are set, so `ctpop` can skip the packing."""
        for user in list(bitcast.users) if isinstance(bitcast.type, IntType) else ():
            if user.intrinsic == "ctpop":
                flags = self.convert.words(mask, mask.stride)
                total = reduce(add, [self.emit.intrinsic("ctpop", word) for word in flags])
                self.ctx.remark(user, "counts the flags where they lie, without packing them")
                user.replace_uses(self.emit.resize(total, bits_of(user.type)).value)
                user.set_args(user.args[:1])
                self._replaced_ctpops.add(user)

    def _insert_in_memory(self, vector: Operand, lane: Operand, index: Operand) -> Form:
        assert isinstance(vector, Form) and isinstance(lane, Word) and isinstance(index, Word)
        slot = self.slot(array_type(self.target.word, len(vector.packing.words)), "lanes")
        store_vector(self.convert, vector, Place(slot, self.word_bits // 8))
        # Mask the index, or one that is out of range would overwrite the rest of the frame.
        inside = self.emit.to_word(index) & (vector.type.count - 1)
        self.builder.store(lane.value, self.builder.gep(vector.type.element, slot, [inside.value]))
        return load_vector(self.convert, vector.type, Place(slot, self.word_bits // 8))

    def _remark_on_memory(self, instr: Instr, type_: VectorType) -> None:
        size = self.layout.store_size(type_)
        self.ctx.remark(instr, f"lanes have no padding in memory: touches {size} bytes, no more")

    def _operand(self, value: Value) -> Operand:
        if not isinstance(value.type, VectorType):
            return self.emit.word(value)
        if isinstance(value, Constant):
            return self.convert.constant(value)
        if value in self.forms:
            return self.forms[value]
        key = (value, self.builder.block)
        if key not in self._taken_apart:
            self._taken_apart[key] = self._take_apart(value, value.type)
        return self._taken_apart[key]

    def _take_apart(self, vector: Value, type_: VectorType) -> Form:
        start = len(self.builder.block.instrs)
        parts = take_apart(self.builder, self.target, vector)
        for index, part in enumerate(parts):
            assert isinstance(vector, Local)
            self.emit.name(part, f"{vector.name}.w{index}")
        if self.marks.is_marked(vector):
            self.glue.instrs.update(self.builder.block.instrs[start:])
            self.glue.part_of.update({part: (vector, index) for index, part in enumerate(parts)})
        return self.convert.from_parts(type_, [self.emit.word(part) for part in parts])

    def _define(self, instr: Instr, result: Operand) -> None:
        if isinstance(result, Word):
            self.replace(instr, result.value)
            return
        self.forms[instr] = result
        for index, register in enumerate(self._registers_of(result)):
            self.name_after(instr, register.value, f".w{index}")
        # A user that is not rewritten, such as a phi or a call, still needs the whole vector.
        users = [user for user in instr.users if not self.marks.must_rewrite(user)]
        if not users:
            return
        parts = [part.value for part in self.convert.parts(result)]
        start = len(self.builder.block.instrs)
        whole = put_together(self.builder, self.target, result.type, parts)
        self.name_after(instr, whole)
        if self.marks.is_marked(instr):
            self.glue.instrs.update(self.builder.block.instrs[start:])
            self.glue.made_of[whole] = parts
        for user in users:
            user.replace_arg(instr, whole)


def _has_addressable_lanes(type_: Type, target: VectorTarget) -> bool:
    """Whether lanes are whole bytes, span several words, and a mask can bound the index."""
    assert isinstance(type_, VectorType)
    is_long = len(target.packing(type_).words) > 1
    return is_long and type_.element.bits in BYTE_WIDTHS and type_.count.bit_count() == 1


def _vector_types(instr: Instr) -> list[VectorType]:
    """The result's first."""
    return [value.type for value in (instr, *instr.args) if isinstance(value.type, VectorType)]


def _describe(instr: Instr, steps: int, by_lane: int) -> str:
    lanes = _vector_types(instr)[0].count
    if instr.op is Op.SHUFFLEVECTOR and steps > 2 * lanes:
        return "lane by lane, within the words: the shuffle is irregular"
    operations = "1 word operation" if steps == 1 else f"{steps} word operations"
    other_way = f"unpacking, working lane by lane and repacking would take about {by_lane}"
    return f"{operations} for all {lanes} lanes; {other_way}"
