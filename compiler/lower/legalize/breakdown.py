"""Which parts stand for a value that fits no register, and how they are passed in a call.

Before:
    define void @f({ i64, i64 } %two, [3 x i64] %three) {

After:
    define void @f(i64 %two.p0, i64 %two.p1, ptr %three) {      <- over two words: by address
"""

from collections.abc import Callable, Sequence

from compiler.ir.layout import Layout
from compiler.ir.nodes import PLAIN, Function, Instr, Param, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import (
    DOUBLE,
    PTR,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    StructType,
    Type,
    array_type,
    function_type,
    int_type,
    is_aggregate,
    member_type,
    struct_type,
)
from compiler.ir.values import Constant, Value
from compiler.lower.legalize.rewriter import types_in
from compiler.lower.legalize.words import word_count

Parts = tuple[Type, ...]

_REGISTER_WORDS = 2
_ARGUMENT_REGISTERS = 8  # of RISC-V, in each class
_MOST_MEMBERS = 64


def _members(type_: Type) -> int:
    """How many scalars and vectors it holds, at any depth."""
    if isinstance(type_, StructType):
        return sum(map(_members, type_.fields))
    return type_.count * max(1, _members(type_.element)) if isinstance(type_, ArrayType) else 1


def attrs_at(position: int, attrs: ParamAttrs) -> ParamAttrs:
    """LLVM allows `sret` on the first two parameters only. Further back it is a plain pointer."""
    return PLAIN if attrs.sret and position > 1 else attrs


def _only_returns(pairs: set[Type], instrs: list[Instr]) -> bool:
    """Whether pairs are only built just before `ret`, and taken apart just after a call."""
    if [instr.op for instr in instrs[-3:]] == [Op.INSERTVALUE, Op.INSERTVALUE, Op.RET]:
        first, second, ret = instrs[-3:]
        if isinstance(first.args[0], Constant) and second.args[0] is first and ret.args == [second]:
            instrs = instrs[:-3]
    call = None  # the one whose result is being taken apart
    for instr in instrs:
        if instr.op is Op.EXTRACTVALUE and instr.args[0] is call:
            continue
        call = instr if instr.op is Op.CALL else None
        if any(value.type in pairs for value in (instr, *instr.args) if value is not call):
            return False
    return True


class TypeBreakdown:
    """An aggregate's parts are those of its members. `split` gives those of other types, or None.

    A large aggregate is not taken apart: its one part is the address of a copy on the stack.
    With `psabi`, values cross calls as the platform's ABI says. Vectors have a form of our own.
    """

    def __init__(
        self,
        layout: Layout,
        word_bits: int,
        split: Callable[[Type], Parts | None],
        *,
        psabi: bool = False,
    ) -> None:
        self._psabi, self._word = psabi, int_type(word_bits)
        self._layout = layout
        self._split = split
        self._known: dict[Type, Parts | None] = {}

    def splits(self, type_: Type) -> bool:
        if type_ not in self._known:
            self._known[type_] = self._find_parts(type_)
        return self._known[type_] is not None

    def parts(self, type_: Type) -> Parts:
        return (self._known[type_] or ()) if self.splits(type_) else (type_,)

    def is_large(self, type_: Type) -> bool:
        return _members(type_) > _MOST_MEMBERS

    def member_range(self, type_: Type, path: Sequence[int]) -> slice:
        """Where a member's parts lie among those of the aggregate."""
        start = 0
        for index in path:
            if isinstance(type_, StructType):
                start += sum(len(self.parts(field)) for field in type_.fields[:index])
            else:
                start += index * len(self.parts(member_type(type_, 0)))
            type_ = member_type(type_, index)
        return slice(start, start + len(self.parts(type_)))

    def indirect_type(self, type_: Type) -> Type | None:
        """The type in memory of a value that is passed by address. None if registers hold it."""
        if not self.splits(type_):
            return None
        if self.is_large(type_):
            return type_
        parts = self.parts(type_)
        if sum(map(self._registers_for, parts)) <= _REGISTER_WORDS:
            return None
        if self._psabi:
            return type_
        return array_type(parts[0], len(parts)) if len(set(parts)) == 1 else struct_type(parts)

    def _registers_for(self, part: Type) -> int:
        is_float = isinstance(part, FloatType)
        return 1 if is_float else word_count(8 * self._layout.size(part), self._word.bits)

    def needs_padding(self, type_: Type, before: Sequence[Value], named: int | None = None) -> bool:
        """Whether an argument must skip a word. If it is variadic, `named` others are not.

        RISC-V starts an integer of two words at an even one if it is variadic, or on the stack.
        """
        word = self._word
        if not self._psabi or self.parts(type_) != (word, word):
            return False
        if not isinstance(type_, IntType) and 8 * self._layout.align(type_) != 2 * word.bits:
            return False
        position = floats = 0
        for index, value in enumerate(before):
            is_variadic = named is not None and index >= named
            is_float = isinstance(value.type, FloatType)
            if is_float and not is_variadic and floats < _ARGUMENT_REGISTERS:
                floats += 1  # those have their own registers
            elif value.type is DOUBLE and word.bits == 32:  # it goes as such an integer does
                position += 2 + (
                    position % 2 if is_variadic or position > _ARGUMENT_REGISTERS else 0
                )
            else:
                position += 1
        return position % 2 == 1 and (named is not None or position > _ARGUMENT_REGISTERS)

    def result(self, type_: Type) -> Type:
        """What a function returns in place of `type_`."""
        parts = self.parts(type_)
        if self.indirect_type(type_) or not parts:
            return VOID
        return parts[0] if len(parts) == 1 else struct_type(parts)

    def is_legal(self, function: Function) -> bool:
        """Whether nothing in it needs splitting. A pair that is only returned is legal."""
        split = set(filter(self.splits, types_in(function)))
        if any(
            self.result(pair) is not pair or pair in function.signature.params for pair in split
        ):
            return False
        return not split or all(_only_returns(split, block.instrs) for block in function.blocks)

    def change_signature(self, function: Function) -> dict[Param, list[Param]]:
        """Split the parameters and the result. Returns the new parameters for each old one."""
        became: dict[Param, list[Param]] = {}
        params: list[Param] = []
        result = function.signature.result
        if indirect := self.indirect_type(result):
            params.append(Param(function, PTR, "result", ParamAttrs(sret=indirect)))
        for old in function.params:
            if not self.splits(old.type):
                params.append(old)
                continue
            if self.needs_padding(old.type, params):
                params.append(Param(function, self._word, f"{old.name}.padding", PLAIN))
            types = (PTR,) if self.indirect_type(old.type) else self.parts(old.type)
            became[old] = [
                Param(function, part, f"{old.name}.p{index}", PLAIN)
                for index, part in enumerate(types)
            ]
            for param in became[old]:
                param.span, param.variable = old.span, old.variable
                if len(types) == 1:
                    param.name, param.ref = old.name, old.ref
            params += became[old]
        for position, param in enumerate(params):
            param.attrs = attrs_at(position, param.attrs)
        if self.splits(result):
            function.result_attrs = PLAIN
        function.params = params
        function.signature = function_type(
            self.result(result), [param.type for param in params], function.signature.variadic
        )
        function.touch()
        return became

    def _find_parts(self, type_: Type) -> Parts | None:
        if not is_aggregate(type_):
            return self._split(type_)
        if self.is_large(type_):
            return (PTR,)
        if isinstance(type_, StructType):
            return tuple(part for field in type_.fields for part in self.parts(field))
        assert isinstance(type_, ArrayType)
        return self.parts(type_.element) * type_.count
