"""Gives a function whose signature a stage changed its old one back, by wrapping it.

The wrapper is ordinary IR, so the proof inlines it and the interpreter runs it.
"""

from collections.abc import Iterator
from functools import partial

from compiler.analysis.calls import symbols_in
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Param
from compiler.ir.ops import Op
from compiler.ir.types import (
    I32,
    VOID,
    IntType,
    Type,
    VectorType,
    function_type,
    int_type,
    is_aggregate,
    member_count,
    member_type,
)
from compiler.ir.values import TRUE, Value, const, zero
from compiler.lower.legalize.breakdown import TypeBreakdown
from compiler.lower.legalize.integers import integer_parts
from compiler.lower.legalize.rewriter import types_in
from compiler.lower.swar.packing import Packing
from compiler.lower.swar.target import VectorTarget
from compiler.support.options import Options
from compiler.targets import TARGETS
from compiler.tools.prove.shapes import is_same, shape
from compiler.tools.prove.verdicts import UnmodelledError


def kept_positions(before: Function, after: Function) -> list[int] | None:
    """If the two differ only in that parameters were dropped, where those that stay were."""
    places = {(param.id, shape(param.type)): at for at, param in enumerate(before.params)}
    kept = [places.get((param.id, shape(param.type)), -1) for param in after.params]
    is_kept = -1 not in kept and is_same(before.signature.result, after.signature.result)
    return kept if is_kept else None


def with_old_signature(before: Function, after: Function, stage: str, options: Options) -> Function:
    if stage and kept_positions(before, after) is not None and _is_called_indirectly(after):
        raise UnmodelledError("new parameters for a function whose address is taken")
    wrapper = Function(
        after.module,
        after.module.unused_name(f"{after.name}.as.before"),
        before.signature,
        [param.name for param in before.params],
        [param.attrs for param in before.params],
    )
    builder = Builder(wrapper.add_block("entry"))
    kept = kept_positions(before, after)
    if kept is not None and stage:
        call = builder.call(after, [wrapper.params[at] for at in kept])
        builder.ret(None if call.type is VOID else call)
        return wrapper
    layout, word_bits = after.module.layout, TARGETS[options.target].word_bits
    if stage == "swar-legalize":
        types = [type_ for each in before.module.definitions() for type_ in types_in(each)]
        breakdown = TypeBreakdown(layout, word_bits, VectorTarget(options, types).parts)
    elif stage == "legalize":
        breakdown = TypeBreakdown(
            layout, word_bits, partial(integer_parts, word_bits=word_bits), psabi=True
        )
    else:
        raise UnmodelledError(f"two signatures, `{before.signature}` and `{after.signature}`")
    _Wrapper(builder, breakdown, word_bits, in_own_layout=stage == "legalize").call(wrapper, after)
    return wrapper


def _is_called_indirectly(function: Function) -> bool:
    """Such a call passes the old arguments, and no verdict would be about it."""
    module = function.module
    values: list[Value] = [each.init for each in module.globals.values() if each.init]
    for instr in (instr for each in module.definitions() for instr in each.instrs()):
        values += instr.args[instr.callee is function :]
    return any(function in symbols_in(value) for value in values)


class _Wrapper:
    """Passes values in parts, as docs/internals/swar.md says."""

    def __init__(
        self, builder: Builder, breakdown: TypeBreakdown, word_bits: int, in_own_layout: bool
    ) -> None:
        self.emit, self.breakdown, self.in_own_layout = builder, breakdown, in_own_layout
        self.word = int_type(word_bits)
        self.is_well_formed: Value = TRUE

    def call(self, wrapper: Function, callee: Function) -> None:
        emit, breakdown, type_ = self.emit, self.breakdown, wrapper.signature.result
        in_memory = breakdown.indirect_type(type_)
        arguments: list[Value] = [emit.alloca(in_memory)] if in_memory else []
        for param in wrapper.params:
            if breakdown.needs_padding(param.type, arguments):
                arguments.append(const(self.word, 0))
            arguments += self._pass(param)
        is_main = callee.name == "main" and (type_, callee.signature.result) == (VOID, I32)
        gives = I32 if is_main else breakdown.result(type_)
        signature = callee.signature
        passed = function_type(gives, [a.type for a in arguments], signature.variadic)
        if not is_same(passed, signature):
            raise UnmodelledError(f"two signatures, `{wrapper.signature}` and `{signature}`")
        result: Value = emit.call(callee, arguments)
        if is_main:
            self._expect(result, const(I32, 0))
        if in_memory:
            result = emit.load(in_memory, arguments[0])
        if breakdown.splits(type_) and not self._is_whole(type_):
            count = len(breakdown.parts(type_))
            parts: list[Value] = [
                emit.extract_value(result, [at]) for at in range(count) if count > 1
            ]
            result = self._join(type_, iter(parts or [result]))
        good, bad = wrapper.add_block("good"), wrapper.add_block("bad")
        emit.branch(self.is_well_formed, good, bad)
        Builder(good).ret(None if type_ is VOID else result)
        Builder(bad).intrinsic("trap", VOID, [], ())
        Builder(bad).emit(Op.UNREACHABLE, VOID, [])

    def _is_whole(self, type_: Type) -> bool:
        """Whether it is passed by the address of a plain copy."""
        is_indirect = self.breakdown.indirect_type(type_) is not None
        return self.breakdown.is_large(type_) or (is_indirect and self.in_own_layout)

    def _pass(self, param: Param) -> list[Value]:
        in_memory = self.breakdown.indirect_type(param.type)
        if not in_memory:
            return self._split(param, param.attrs.extend)
        value: Value = param if self._is_whole(param.type) else zero(in_memory)
        if value is not param:
            for at, part in enumerate(self._split(param)):
                value = self.emit.insert_value(value, part, [at])
        slot = self.emit.alloca(in_memory)
        self.emit.store(value, slot)
        return [slot]

    def _split(self, value: Value, extend: str = "") -> list[Value]:
        emit, type_ = self.emit, value.type
        parts = self.breakdown.parts(type_)
        if not self.breakdown.splits(type_):
            return [value]
        if is_aggregate(type_):
            members = (emit.extract_value(value, [at]) for at in range(member_count(type_)))
            return [part for member in members for part in self._split(member)]
        if isinstance(type_, IntType):
            wide = int_type(self.word.bits * len(parts))
            value = self._resize(value, wide, Op.SEXT if extend == "signext" else Op.ZEXT)
            if not extend and wide is not type_:  # the bits above may hold anything
                spare = emit.load(wide, emit.alloca(wide))
                value = emit.binary(
                    Op.OR, value, emit.binary(Op.SHL, spare, const(wide, type_.bits))
                )
            return self._words(value, [self.word.bits] * len(parts))
        assert isinstance(type_, VectorType)
        if parts == (type_.element,) * type_.count:
            return [self._lane(value, at) for at in range(type_.count)]
        sizes = Packing.of(type_, self.word.bits).sizes
        words = iter(self._words(emit.cast(Op.BITCAST, value, int_type(sum(sizes))), sizes))
        return [next(words) if part is self.word else self._vector(part, words) for part in parts]

    def _join(self, type_: Type, given: Iterator[Value]) -> Value:
        emit, parts = self.emit, self.breakdown.parts(type_)
        if not self.breakdown.splits(type_):
            return next(given)
        if is_aggregate(type_):
            value: Value = zero(type_)
            for at in range(member_count(type_)):
                value = emit.insert_value(value, self._join(member_type(type_, at), given), [at])
            return value
        if isinstance(type_, IntType):
            return self._resize(
                self._number([next(given) for _ in parts], [self.word.bits] * len(parts)), type_
            )
        assert isinstance(type_, VectorType)
        if parts == (type_.element,) * type_.count:
            return self._vector(type_, given)
        words: list[Value] = []
        for part in (next(given) for _ in parts):
            words += (
                [part] if part.type is self.word else [self._lane(part, 0), self._lane(part, 1)]
            )
        sizes = Packing.of(type_, self.word.bits).sizes
        for word, size in zip(words, sizes, strict=True):  # callers rely on the rest being zero
            self._expect(word, self._resize(self._resize(word, int_type(size)), self.word))
        return emit.cast(Op.BITCAST, self._number(words, sizes), type_)

    def _expect(self, value: Value, wanted: Value) -> None:
        is_right = self.emit.icmp("eq", value, wanted)
        self.is_well_formed = self.emit.binary(Op.AND, self.is_well_formed, is_right)

    def _resize(self, value: Value, type_: IntType, widen: Op = Op.ZEXT) -> Value:
        assert isinstance(value.type, IntType)
        op = widen if value.type.bits < type_.bits else Op.TRUNC
        return value if value.type is type_ else self.emit.cast(op, value, type_)

    def _words(self, number: Value, sizes: list[int]) -> list[Value]:
        assert isinstance(number.type, IntType)
        words, start = [], 0
        for size in sizes:
            moved = self.emit.binary(Op.LSHR, number, const(number.type, start))
            words.append(self._resize(self._resize(moved, int_type(size)), self.word))
            start += size
        return words

    def _number(self, words: list[Value], sizes: list[int]) -> Value:
        whole = int_type(sum(sizes))
        number, start = self._resize(self._resize(words[0], int_type(sizes[0])), whole), sizes[0]
        for word, size in zip(words[1:], sizes[1:], strict=True):
            part = self._resize(self._resize(word, int_type(size)), whole)
            moved = self.emit.binary(Op.SHL, part, const(whole, start))
            number, start = self.emit.binary(Op.OR, number, moved), start + size
        return number

    def _lane(self, vector: Value, at: int) -> Value:
        lane = member_type(vector.type, at)
        return self.emit.emit(Op.EXTRACTELEMENT, lane, [vector, const(I32, at)])

    def _vector(self, type_: Type, lanes: Iterator[Value]) -> Value:
        vector: Value = zero(type_)
        for at in range(member_count(type_)):
            vector = self.emit.emit(Op.INSERTELEMENT, type_, [vector, next(lanes), const(I32, at)])
        return vector
