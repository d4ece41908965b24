"""Makes instructions at a position, exactly as asked: it folds nothing."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from compiler.ir.nodes import PLAIN, Block, Function, Instr, ParamAttrs, origins_of
from compiler.ir.ops import Op
from compiler.ir.types import (
    I64,
    PTR,
    VOID,
    FloatType,
    FunctionType,
    Type,
    VectorType,
    function_type,
    member_type,
    vector_type,
)
from compiler.ir.typing_rules import mask_type
from compiler.ir.values import FALSE, ConstInt, Value, const
from compiler.support.diagnostics import Span
from compiler.trace.rows import Origin


def type_suffix(type_: Type) -> str:
    """A type as it appears in an intrinsic's name."""
    if isinstance(type_, VectorType):
        return f"v{type_.count}{type_suffix(type_.element)}"
    if isinstance(type_, FloatType):
        return f"f{type_.bits}"
    return "p0" if type_ is PTR else type_.text


def intrinsic_name(base: str, overloads: Iterable[Type]) -> str:
    return ".".join(["llvm", base, *map(type_suffix, overloads)])


class Builder:
    """Appends to `block`, or inserts before `anchor`. What it makes gets `span` and `origins`."""

    __slots__ = ("_index", "anchor", "block", "origins", "span")

    def __init__(self, block: Block, source: Instr | None = None) -> None:
        self.block = block
        self.anchor: Instr | None = None
        self._index = 0
        self.span: Span | None = None
        self.origins: tuple[Origin, ...] = ()
        if source:
            self.derive_from(source)

    @classmethod
    def before(cls, anchor: Instr, source: Instr | None = None) -> "Builder":
        """A builder that inserts before `anchor`. Its origins are `source`, or else the anchor."""
        builder = cls(anchor.block, source or anchor)
        builder.anchor = anchor
        return builder

    def derive_from(self, source: Instr) -> None:
        self.span = source.span
        self.origins = origins_of(source)

    def move_to_end(self, block: Block) -> None:
        self.block, self.anchor = block, None

    def emit(self, op: Op, type_: Type, args: list[Value], name: str = "") -> Instr:
        anchor = self.anchor
        block = anchor.block if anchor else self.block
        instr = Instr(block, op, type_, args, name)
        instr.span = self.span
        instr.origins = self.origins
        instrs = block.instrs
        if anchor is None:
            instrs.append(instr)
        else:
            if self._index >= len(instrs) or instrs[self._index] is not anchor:
                self._index = block.index(anchor)
            instrs.insert(self._index, instr)
            self._index += 1
        block.function.version += 1
        return instr

    def copy(self, model: Instr, args: list[Value], blocks: Iterable[Block] = ()) -> Instr:
        """A copy of `model` with other operands and blocks. Its origin is `model`."""
        nameless = model.name[1:].isdigit() and model.name[0] == "v"
        instr = self.emit(model.op, model.type, args, "" if nameless else model.name)
        instr.span, instr.origins, instr.variable = model.span, origins_of(model), model.variable
        instr.predicate, instr.indices, instr.attrs = model.predicate, model.indices, model.attrs
        instr.element, instr.align, instr.volatile = model.element, model.align, model.volatile
        if blocks:
            instr.set_blocks(blocks)
        return instr

    def binary(self, op: Op, left: Value, right: Value, name: str = "") -> Instr:
        return self.emit(op, left.type, [left, right], name)

    def icmp(self, predicate: str, left: Value, right: Value, name: str = "") -> Instr:
        instr = self.emit(Op.ICMP, mask_type(left.type), [left, right], name)
        instr.predicate = predicate
        return instr

    def fcmp(self, predicate: str, left: Value, right: Value, name: str = "") -> Instr:
        instr = self.emit(Op.FCMP, mask_type(left.type), [left, right], name)
        instr.predicate = predicate
        return instr

    def fneg(self, value: Value, name: str = "") -> Instr:
        return self.emit(Op.FNEG, value.type, [value], name)

    def select(self, condition: Value, if_true: Value, if_false: Value, name: str = "") -> Instr:
        return self.emit(Op.SELECT, if_true.type, [condition, if_true, if_false], name)

    def cast(self, op: Op, value: Value, type_: Type, name: str = "") -> Instr:
        return self.emit(op, type_, [value], name)

    def alloca(self, element: Type, name: str = "", align: int = 0) -> Instr:
        instr = self.emit(Op.ALLOCA, PTR, [], name)
        instr.element, instr.align = element, align
        return instr

    def load(self, type_: Type, address: Value, name: str = "", align: int = 0) -> Instr:
        instr = self.emit(Op.LOAD, type_, [address], name)
        instr.align = align
        return instr

    def store(self, value: Value, address: Value, align: int = 0) -> Instr:
        instr = self.emit(Op.STORE, VOID, [value, address])
        instr.align = align
        return instr

    def gep(self, element: Type, base: Value, indices: Iterable[Value], name: str = "") -> Instr:
        instr = self.emit(Op.GEP, PTR, [base, *indices], name)
        instr.element = element
        return instr

    def call(self, callee: Function, args: Sequence[Value], name: str = "") -> Instr:
        attrs = [callee.result_attrs, *(param.attrs for param in callee.params)]
        return self.call_pointer(callee, callee.signature, args, attrs, name)

    def call_pointer(
        self,
        target: Value,
        signature: FunctionType,
        args: Sequence[Value],
        attrs: Sequence[ParamAttrs] = (),
        name: str = "",
    ) -> Instr:
        instr = self.emit(Op.CALL, signature.result, [target, *args], name)
        instr.element = signature
        instr.attrs = (*attrs, *[PLAIN] * (len(instr.args) - len(attrs)))
        return instr

    def intrinsic(
        self,
        base: str,
        result: Type,
        args: Sequence[Value],
        overloads: Sequence[Type] | None = None,
        name: str = "",
    ) -> Instr:
        """Call `llvm.<base>`, its name completed by `overloads`: by default the first operand's."""
        overloads = [arg.type for arg in args[:1]] if overloads is None else overloads
        symbol = intrinsic_name(base, overloads)
        signature = function_type(result, (arg.type for arg in args))
        module = self.block.function.module
        return self.call(module.declare(symbol, signature), args, name)

    def memcpy(self, target: Value, source: Value, size: int, overlap: bool = False) -> Instr:
        args = [target, source, const(I64, size), FALSE]
        return self.intrinsic("memmove" if overlap else "memcpy", VOID, args, (PTR, PTR, I64))

    def memset(self, target: Value, byte: Value, size: int) -> Instr:
        return self.intrinsic("memset", VOID, [target, byte, const(I64, size), FALSE], (PTR, I64))

    def phi(self, type_: Type, name: str = "", block: Block | None = None) -> Instr:
        """An empty phi after those of `block`, wherever the builder's position is."""
        block = block or (self.anchor.block if self.anchor else self.block)
        instr = Instr(block, Op.PHI, type_, [], name)
        instr.span, instr.origins = self.span, self.origins
        block.instrs.insert(
            bisect_left(block.instrs, True, key=lambda i: i.op is not Op.PHI), instr
        )
        block.function.version += 1
        return instr

    def extract_value(self, aggregate: Value, indices: Iterable[int], name: str = "") -> Instr:
        path, type_ = tuple(indices), aggregate.type
        for index in path:
            type_ = member_type(type_, index)
        instr = self.emit(Op.EXTRACTVALUE, type_, [aggregate], name)
        instr.indices = path
        return instr

    def insert_value(
        self, aggregate: Value, value: Value, indices: Iterable[int], name: str = ""
    ) -> Instr:
        instr = self.emit(Op.INSERTVALUE, aggregate.type, [aggregate, value], name)
        instr.indices = tuple(indices)
        return instr

    def extract_element(self, vector: Value, index: Value, name: str = "") -> Instr:
        return self.emit(Op.EXTRACTELEMENT, member_type(vector.type, 0), [vector, index], name)

    def insert_element(self, vector: Value, value: Value, index: Value, name: str = "") -> Instr:
        return self.emit(Op.INSERTELEMENT, vector.type, [vector, value, index], name)

    def shuffle(self, left: Value, right: Value, mask: Sequence[int], name: str = "") -> Instr:
        assert isinstance(left.type, VectorType)
        type_ = vector_type(left.type.element, len(mask))
        instr = self.emit(Op.SHUFFLEVECTOR, type_, [left, right], name)
        instr.indices = tuple(mask)
        return instr

    def jump(self, target: Block) -> Instr:
        return self._terminate(Op.BR, [], [target])

    def branch(self, condition: Value, if_true: Block, if_false: Block) -> Instr:
        return self._terminate(Op.BR, [condition], [if_true, if_false])

    def switch(self, value: Value, default: Block, cases: dict[ConstInt, Block]) -> Instr:
        return self._terminate(Op.SWITCH, [value, *cases], [default, *cases.values()])

    def ret(self, value: Value | None = None) -> Instr:
        return self.emit(Op.RET, VOID, [value] if value else [])

    def unreachable(self) -> Instr:
        return self.emit(Op.UNREACHABLE, VOID, [])

    def _terminate(self, op: Op, args: list[Value], targets: list[Block]) -> Instr:
        instr = self.emit(op, VOID, args)
        instr.set_blocks(targets)
        return instr
