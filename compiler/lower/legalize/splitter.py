"""Replaces each value that fits no register by its parts, in the instructions that only move it.

Those are phis, selects, aggregate operations, loads, stores, calls and returns. A subclass adds the
operations that compute with its own kind of value: wide integers, or vectors.

Before:
    %pair = load { i64, i64 }, ptr %p
    %y = extractvalue { i64, i64 } %pair, 1
    ret i64 %y

After:
    %v7 = getelementptr i8, ptr %p, i64 8
    %pair.p1 = load i64, ptr %v7, align 8            <- part 0 was unused, so its load is gone
    ret i64 %pair.p1
"""

from collections.abc import Callable, Sequence

from compiler.driver.context import Context
from compiler.ir.intrinsics import PURE
from compiler.ir.nodes import PLAIN, Function, Instr, Local, Module, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import (
    I8,
    PTR,
    VOID,
    FunctionType,
    IntType,
    Type,
    function_type,
    is_aggregate,
    member_count,
    member_type,
)
from compiler.ir.values import Constant, ConstZero, Global, Value, const_member, zero
from compiler.lower.legalize.breakdown import TypeBreakdown, attrs_at
from compiler.lower.legalize.memory import Place
from compiler.lower.legalize.rewriter import Rewriter
from compiler.lower.legalize.words import Words


def split_module(
    module: Module, breakdown: TypeBreakdown, splitter_for: Callable[[Function], "Splitter"]
) -> None:
    for function in list(module.functions.values()):
        if function.intrinsic or breakdown.is_legal(function):
            continue
        if function.blocks:
            splitter_for(function).run()
        else:
            breakdown.change_signature(function)


class Splitter(Rewriter):
    def __init__(self, function: Function, ctx: Context, breakdown: TypeBreakdown) -> None:
        super().__init__(function, ctx)
        self.breakdown = breakdown
        self._parts: dict[Value, Words] = {}
        self._phis: list[tuple[Instr, Words]] = []
        self._large_phis: list[Instr] = []
        self._result_attrs = function.result_attrs  # the new signature may not keep them

    def split_constant(self, constant: Constant) -> Words:
        """This and the next three are about the subclass's own types, never aggregates."""
        raise NotImplementedError

    def load_parts(self, type_: Type, place: Place) -> Words:
        raise NotImplementedError

    def store_parts(self, type_: Type, place: Place, parts: Words) -> None:
        raise NotImplementedError

    def compute(self, instr: Instr) -> bool:
        """`rewrite`, for an instruction that does more than move its operands."""
        raise NotImplementedError

    def passed_parts(self, value: Value, attrs: ParamAttrs) -> Words:
        """Its parts as an argument or a result in registers."""
        return self.parts(value)

    def parts(self, value: Value) -> Words:
        type_ = value.type
        if not self.breakdown.splits(type_):
            return [self.emit.word(value)]
        if not isinstance(value, Constant):
            return self._parts[value]
        if not is_aggregate(type_):
            return self.split_constant(value)
        if self.breakdown.is_large(type_):
            if value not in self._parts:
                self._parts[value] = self._as_global(value)
            return self._parts[value]
        members = (const_member(value, index) for index in range(member_count(type_)))
        return [part for member in members for part in self.parts(member)]

    def define(self, instr: Instr, parts: Words) -> bool:
        """Let `parts` stand for the instruction's value. Returns True, for `rewrite` to return."""
        if self.breakdown.splits(instr.type):
            self._set_parts(instr, parts)
            for index, part in enumerate(parts):
                self.name_after(instr, part.value, f".p{index}" if len(parts) > 1 else "")
        elif instr.type is not VOID:
            self.replace(instr, parts[0].value)
        return True

    def _set_parts(self, value: Local, parts: Words) -> None:
        self._parts[value] = parts
        if (journal := self.function.module.journal) and isinstance(value.type, IntType):
            journal.divided(value, [part.value for part in parts])

    def start(self) -> None:
        self.builder.span = self.function.span
        for old, params in self.breakdown.change_signature(self.function).items():
            self._remark_on_split(old, old.type)
            if self.breakdown.indirect_type(old.type) and not self.breakdown.is_large(old.type):
                self._set_parts(old, self._load_indirect(old.type, params[0]))
            else:
                self._set_parts(old, [self.emit.word(param) for param in params])

    def rewrite(self, instr: Instr) -> bool:
        # The copies go after the block's last phi, since nothing may come between phis.
        if self._large_phis and instr.op is not Op.PHI:
            self._copy_large_phis()
        types = (instr.type, *(arg.type for arg in instr.args))
        split = next(filter(self.breakdown.splits, types), None)
        if split is None:
            return False
        if instr.intrinsic in PURE:  # it stays, and the pair that it returns is taken apart at once
            return self.define(instr, self._results(self.builder.copy(instr, list(instr.args))))
        if instr.op is not Op.GEP or not all(isinstance(i, Constant) for i in instr.args[1:]):
            self._remark_on_split(instr, split)
        op, args = instr.op, instr.args
        if op is Op.PHI:
            return self._phi(instr)
        if op is Op.SELECT:
            condition = self.emit.word(args[0])
            pairs = zip(self.parts(args[1]), self.parts(args[2]), strict=True)
            return self.define(instr, [self.emit.select(condition, a, b) for a, b in pairs])
        if op is Op.LOAD:
            return self.define(instr, self._load(instr.type, Place.of(instr, self.layout)))
        if op is Op.STORE:
            self._store_value(args[0], Place.of(instr, self.layout))
            return True
        if op is Op.EXTRACTVALUE:
            return self.define(instr, self._extract(instr))
        if op is Op.INSERTVALUE:
            return self.define(instr, self._insert(instr))
        if op is Op.CALL and not instr.intrinsic:
            return self.define(instr, self._call(instr))
        if op is Op.RET:
            self._return(args[0])
            return True
        return self.compute(instr)

    def finish(self) -> None:
        for old, phis in self._phis:
            for value, pred in zip(old.args, old.blocks, strict=True):
                for phi, part in zip(phis, self.parts(value), strict=True):
                    phi.value.add_incoming(part.value, pred)

    def _remark_on_split(self, at: Local, type_: Type) -> None:
        parts = self.breakdown.parts(type_)
        if self.breakdown.is_large(type_):
            outcome = "it is too large to take apart, so it stays in memory"
        elif len(parts) > 2 and len(set(parts)) == 1:
            outcome = f"it becomes {len(parts)} × {parts[0]}"
        else:
            outcome = f"it becomes {', '.join(part.text for part in parts) or 'nothing'}"
        self.ctx.remark(at, f"no register holds {type_}: {outcome}")

    def _phi(self, instr: Instr) -> bool:
        parts = self.breakdown.parts(instr.type)
        phis = [self.emit.word(self.builder.emit(Op.PHI, part, [])) for part in parts]
        self._phis.append((instr, phis))
        if self.breakdown.is_large(instr.type):
            self._large_phis.append(instr)
        return self.define(instr, phis)

    # Memory

    def _load(self, type_: Type, place: Place) -> Words:
        if not self.breakdown.splits(type_):
            return [place.load(self.emit, type_)]
        if not is_aggregate(type_):
            return self.load_parts(type_, place)
        if self.breakdown.is_large(type_):
            return self._copy(type_, place.address(self.emit))
        parts = []
        for index in range(member_count(type_)):
            parts += self._load(*self._member(type_, place, [index]))
        return parts

    def _store(self, type_: Type, place: Place, parts: Words) -> None:
        if not self.breakdown.splits(type_):
            place.store(self.emit, parts[0])
        elif not is_aggregate(type_):
            self.store_parts(type_, place, parts)
        elif self.breakdown.is_large(type_):
            self.builder.memcpy(place.address(self.emit), parts[0].value, self.layout.size(type_))
        else:
            for index in range(member_count(type_)):
                own = parts[self.breakdown.member_range(type_, [index])]
                self._store(*self._member(type_, place, [index]), own)

    def _store_value(self, value: Value, place: Place) -> None:
        # A `memset`, so that a large block of zeros does not become a global to copy from.
        if isinstance(value, ConstZero) and self.breakdown.is_large(value.type):
            self.builder.memset(place.address(self.emit), zero(I8), self.layout.size(value.type))
        else:
            self._store(value.type, place, self.parts(value))

    def _member(self, type_: Type, place: Place, path: Sequence[int]) -> tuple[Type, Place]:
        for index in path:
            place = place.plus(self.layout.offset(type_, index))
            type_ = member_type(type_, index)
        return type_, place

    def _place(self, type_: Type, address: Value) -> Place:
        return Place(address, self.layout.align(type_))

    # Aggregates

    def _extract(self, instr: Instr) -> Words:
        type_, parts = instr.args[0].type, self.parts(instr.args[0])
        if not self.breakdown.is_large(type_):
            return parts[self.breakdown.member_range(type_, instr.indices)]
        whole = self._place(type_, parts[0].value)
        return self._load(*self._member(type_, whole, instr.indices))

    def _insert(self, instr: Instr) -> Words:
        type_, parts = instr.type, list(self.parts(instr.args[0]))
        if not self.breakdown.is_large(type_):
            parts[self.breakdown.member_range(type_, instr.indices)] = self.parts(instr.args[1])
            return parts
        # Write to a copy: the old aggregate is an SSA value, and may still be used.
        parts = self._copy(type_, parts[0].value)
        _, place = self._member(type_, self._place(type_, parts[0].value), instr.indices)
        self._store_value(instr.args[1], place)
        return parts

    def _copy(self, type_: Type, source: Value) -> Words:
        copy = self.slot(type_, "copy")
        self.builder.memcpy(copy, source, self.layout.size(type_))
        return [self.emit.word(copy)]

    def _copy_large_phis(self) -> None:
        """The next iteration overwrites the slot that a phi points to, so each takes a copy.

        Twice, because one phi may point to the copy of another, as when a loop swaps two values.
        """
        for phi in self._large_phis * 2:
            self._parts[phi] = self._copy(phi.type, self._parts[phi][0].value)
        self._large_phis = []

    def _as_global(self, constant: Constant) -> Words:
        module = self.function.module
        variable = Global(module.unused_name("rx.value"), constant.type, constant, constant=True)
        return [self.emit.word(module.add_global(variable))]

    # Calls

    def _call(self, instr: Instr) -> Words:
        assert isinstance(instr.element, FunctionType)
        args: list[Value] = []
        attrs = [PLAIN if self.breakdown.splits(instr.type) else instr.attrs[0]]
        indirect = self.breakdown.indirect_type(instr.type)
        if indirect:
            args.append(self.slot(indirect, "result"))
            attrs.append(ParamAttrs(sret=indirect))
        fixed, named = len(args), len(instr.element.params)
        for index, (arg, own) in enumerate(zip(instr.args[1:], instr.attrs[1:], strict=True)):
            passed = self._pass(arg, own)
            if self.breakdown.needs_padding(arg.type, args, fixed if index >= named else None):
                passed.insert(0, zero(self.emit.word_type))
            if self.breakdown.splits(arg.type):
                attrs += [PLAIN] * len(passed)
            else:
                attrs.append(attrs_at(len(args), own))
            args += passed
            if index < named:
                fixed = len(args)
        params = [arg.type for arg in args[:fixed]]
        signature = function_type(self.breakdown.result(instr.type), params, instr.element.variadic)
        call = self.builder.call_pointer(instr.args[0], signature, args, attrs)
        return self._load_indirect(instr.type, args[0]) if indirect else self._results(call)

    def _results(self, call: Instr) -> Words:
        if not is_aggregate(call.type):
            return [] if call.type is VOID else [self.emit.word(call)]
        indices = range(member_count(call.type))
        return [self.emit.word(self.builder.extract_value(call, [index])) for index in indices]

    def _pass(self, arg: Value, attrs: ParamAttrs) -> list[Value]:
        indirect = self.breakdown.indirect_type(arg.type)
        if not indirect or self.breakdown.is_large(arg.type):
            return [part.value for part in self.passed_parts(arg, attrs)]
        slot = self.slot(indirect, "argument")
        self._store_indirect(arg, slot)
        return [slot]

    def _return(self, value: Value) -> None:
        result: Value | None = None
        if self.breakdown.indirect_type(value.type):
            self._store_indirect(value, self.function.params[0])
        elif len(parts := self.passed_parts(value, self._result_attrs)) == 1:
            result = parts[0].value
        else:
            for index, part in enumerate(parts):
                pair = result or zero(self.function.signature.result)
                result = self.builder.insert_value(pair, part.value, [index])
        self.builder.ret(result)

    def _indirect_places(self, type_: Type, address: Value) -> list[tuple[Type, Place]]:
        indirect = self.breakdown.indirect_type(type_)
        assert indirect and address.type is PTR
        whole = self._place(indirect, address)
        return [self._member(indirect, whole, [index]) for index in range(member_count(indirect))]

    def _load_indirect(self, type_: Type, address: Value) -> Words:
        if self.breakdown.is_large(type_):
            return [self.emit.word(address)]
        if self.breakdown.indirect_type(type_) is type_:
            return self._load(type_, self._place(type_, address))
        return [
            place.load(self.emit, part) for part, place in self._indirect_places(type_, address)
        ]

    def _store_indirect(self, value: Value, address: Value) -> None:
        if self.breakdown.indirect_type(value.type) is value.type:
            self._store_value(value, self._place(value.type, address))
            return
        places = self._indirect_places(value.type, address)
        for (_, place), part in zip(places, self.parts(value), strict=True):
            place.store(self.emit, part)
