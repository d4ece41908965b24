"""Vectors of floats, which masks on a word cannot compute: each lane becomes a float of its own.

Before:
    %r = fadd <2 x float> %a, %b

After:
    %r.p0 = fadd float %a.p0, %b.p0
    %r.p1 = fadd float %a.p1, %b.p1

First each operation is unrolled, between `extractelement`s and `insertelement`s. Then, on a target
without vector registers, the vectors themselves are split, and those moves go. SSE2 keeps its
vectors, and all operations that it has for them.
"""

from collections.abc import Collection
from functools import partial

from compiler.driver.context import Context
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import (
    I64,
    ArrayType,
    FloatType,
    StructType,
    Type,
    VectorType,
    int_type,
    member_count,
    member_type,
    vector_type,
)
from compiler.ir.typing_rules import is_float, lane_type
from compiler.ir.values import Constant, Value, const, const_member, zero
from compiler.lower.legalize.breakdown import Parts, TypeBreakdown
from compiler.lower.legalize.emitter import known
from compiler.lower.legalize.floats import lacks_float_operation
from compiler.lower.legalize.memory import Place
from compiler.lower.legalize.rewriter import Rewriter, drop_unused_intrinsics, operands_of
from compiler.lower.legalize.splitter import Splitter, split_module
from compiler.lower.legalize.words import Words
from compiler.lower.swar.target import VectorTarget, is_float_vector


def _holds_float_vector(type_: Type) -> bool:
    if isinstance(type_, StructType):
        return any(map(_holds_float_vector, dict.fromkeys(type_.fields)))
    return (
        _holds_float_vector(type_.element)
        if isinstance(type_, ArrayType)
        else is_float_vector(type_)
    )


def has_float_lanes(function: Function, types: set[Type]) -> bool:
    """Whether it has a vector of floats, or makes a float from the bits of a vector, or back."""
    if any(map(_holds_float_vector, types)):
        return True
    return _mixes_floats_and_vectors(types) and any(
        instr.op is Op.BITCAST and _mixes_floats_and_vectors((instr.type, instr.args[0].type))
        for instr in function.instrs()
    )


def lower_float_vectors(
    module: Module, functions: list[Function], ctx: Context, target: VectorTarget
) -> None:
    for function in functions:
        _Unroller(function, ctx, target).run()
    if not target.has_sse:
        breakdown = TypeBreakdown(module.layout, target.word_bits, _lanes)
        split_module(module, breakdown, partial(_LaneSplitter, ctx=ctx, breakdown=breakdown))
    drop_unused_intrinsics(module)


def _lanes(type_: Type) -> Parts | None:
    return (member_type(type_, 0),) * member_count(type_) if is_float_vector(type_) else None


class _Unroller(Rewriter):
    def __init__(self, function: Function, ctx: Context, target: VectorTarget) -> None:
        super().__init__(function, ctx)
        self.target = target

    def rewrite(self, instr: Instr) -> bool:
        types = [value.type for value in (instr, *instr.args)]
        if not _mixes_floats_and_vectors(types):
            return False
        if self.target.has_sse and not (
            any(map(self.target.lacks, types)) or lacks_float_operation(instr, self.ctx.target)
        ):
            return False
        result: Value
        if instr.op is Op.BITCAST:
            result = self._from_bits(self._to_bits(instr.args[0]), instr.type)
        elif instr.op.is_float or instr.intrinsic or _selects_lanes(instr):
            lanes = [self._compute(instr, lane) for lane in range(member_count(instr.type))]
            result = self._vector(instr.type, lanes)
            for index, lane in enumerate(lanes):
                self.name_after(instr, lane, f".p{index}")
            self.ctx.remark(instr, "lane by lane: masks on a word cannot compute with floats")
        else:
            return False
        self.replace(instr, result)
        return True

    def _lane(self, value: Value, index: int) -> Value:
        if not isinstance(value.type, VectorType):
            return value
        if isinstance(value, Constant):
            return const_member(value, index)
        return self.builder.extract_element(value, const(I64, index))

    def _vector(self, type_: Type, lanes: list[Instr]) -> Value:
        vector: Value = zero(type_)
        for index, lane in enumerate(lanes):
            vector = self.builder.insert_element(vector, lane, const(I64, index))
        return vector

    def _compute(self, instr: Instr, lane: int) -> Instr:
        args, result = [self._lane(arg, lane) for arg in operands_of(instr)], lane_type(instr.type)
        if name := instr.intrinsic:
            overloads = [result] * name.endswith(".sat") + [args[0].type]
            return self.builder.intrinsic(name, result, args, overloads)
        scalar = self.builder.emit(instr.op, result, args)
        scalar.predicate = instr.predicate
        return scalar

    def _recast_lanes(self, value: Value, type_: Type) -> Value:
        """A bitcast between types with equally many lanes."""
        if not isinstance(type_, VectorType):
            return self.builder.cast(Op.BITCAST, value, type_)
        lanes = (self._lane(value, index) for index in range(type_.count))
        return self._vector(type_, [self.builder.cast(Op.BITCAST, x, type_.element) for x in lanes])

    def _to_bits(self, value: Value) -> Value:
        return self._recast_lanes(value, _integers(value.type)) if is_float(value.type) else value

    def _from_bits(self, value: Value, type_: Type) -> Value:
        if value.type is not _integers(type_):
            value = self.builder.cast(Op.BITCAST, value, _integers(type_))
        return self._recast_lanes(value, type_) if is_float(type_) else value


def _integers(type_: Type) -> Type:
    """The type with integers in place of its floats."""
    lane = lane_type(type_)
    if not isinstance(lane, FloatType):
        return type_
    integer = int_type(lane.bits)
    return vector_type(integer, type_.count) if isinstance(type_, VectorType) else integer


def _mixes_floats_and_vectors(types: Collection[Type]) -> bool:
    return any(map(is_float, types)) and any(isinstance(type_, VectorType) for type_ in types)


def _selects_lanes(instr: Instr) -> bool:
    return instr.op is Op.SELECT and isinstance(instr.args[0].type, VectorType)


class _LaneSplitter(Splitter):
    def split_constant(self, constant: Constant) -> Words:
        return [
            self.emit.word(const_member(constant, i)) for i in range(member_count(constant.type))
        ]

    def load_parts(self, type_: Type, place: Place) -> Words:
        lane = member_type(type_, 0)
        return [each.load(self.emit, lane) for each in self._lane_places(type_, place)]

    def store_parts(self, type_: Type, place: Place, parts: Words) -> None:
        for each, part in zip(self._lane_places(type_, place), parts, strict=True):
            each.store(self.emit, part)

    def _lane_places(self, type_: Type, place: Place) -> list[Place]:
        size = self.layout.size(member_type(type_, 0))
        return [place.plus(index * size) for index in range(member_count(type_))]

    def compute(self, instr: Instr) -> bool:
        emit, lanes = self.emit, self.parts(instr.args[0])
        if instr.op is Op.SHUFFLEVECTOR:
            both = lanes + self.parts(instr.args[1])
            return self.define(instr, [both[index] for index in instr.indices])
        fixed = known(instr.args[-1])
        if instr.op is Op.EXTRACTELEMENT and fixed is not None:
            return self.define(instr, [lanes[fixed % len(lanes)]])
        index = emit.to_word(emit.word(instr.args[-1]))
        is_chosen = [emit.compare("eq", index, number) for number in range(len(lanes))]
        if instr.op is Op.INSERTELEMENT:
            new = emit.word(instr.args[1])
            pairs = zip(is_chosen, lanes, strict=True)
            return self.define(instr, [emit.select(chosen, new, old) for chosen, old in pairs])
        result = lanes[0]
        for chosen, lane in zip(is_chosen[1:], lanes[1:], strict=True):
            result = emit.select(chosen, lane, result)
        return self.define(instr, [result])
