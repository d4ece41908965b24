"""How each type is represented in IR. docs/internals/frontend.md has the table.

An enum with data is a tag and then slots. Variants share a slot only between fields of one IR type,
so a word that holds a pointer in one variant holds a pointer, or null, in all of them. That lets
the collector find an enum's pointers by its type, without reading the tag.
"""

from collections import Counter
from typing import NamedTuple

from compiler.frontend.rx import types
from compiler.frontend.rx.mono import Instances
from compiler.frontend.rx.mono.instances import is_pointer
from compiler.frontend.rx.types import Adt, Type
from compiler.ir import types as ir
from compiler.ir.nodes import Module
from compiler.ir.values import ConstInt, Value, const
from compiler.support.diagnostics import START, Diagnostic, SourceError

SLICE = ir.struct_type([ir.PTR, ir.I32])  # the first element, and the length
OBJECT = ir.struct_type([ir.PTR, ir.PTR])  # the value, and the vtable
_EMPTY = ir.struct_type([])
_CELLS = ("Cell", "RefCell")
_DEEPEST_UNNAMED = 3  # a tuple's IR type is spelled out at each use, unless it has a name


class Wide(Value):
    """A pointer to a slice, a `str` or a `dyn`: two values in IR, which lowering carries as one."""

    __slots__ = ("extra", "pointer")

    def __init__(self, pointer: Value, extra: Value) -> None:
        self.pointer, self.extra = pointer, extra
        self.type = OBJECT if extra.type is ir.PTR else SLICE
        self.ref = f"{{ {pointer!r}, {extra!r} }}"


class Shape(NamedTuple):
    ir_type: ir.Type
    is_aggregate: bool = False  # it lives in memory, and is handled by its address
    slots: list[list[int]] | None = None  # of an enum with data: for each variant, its fields'
    null_variant: int | None = None  # of an enum that is one pointer: the variant that null means


def is_void(type_: Type) -> bool:
    return type_ is types.UNIT or type_ is types.NEVER


def is_wide(type_: Type) -> bool:
    return is_pointer(type_) and types.is_unsized(type_.args[0])


def is_enum(type_: Type) -> bool:
    return type(type_) is Adt and type_.head.is_enum


class Layouts:
    def __init__(self, instances: Instances, module: Module) -> None:
        self._instances, self._structs = instances, module.structs
        self._layout = module.layout
        self.span = START  # where the latest value whose size was needed stands
        self._begun: set[Type] = set()
        self._zeroed: dict[Type, bool] = {}
        self._cells: dict[Type, bool] = {}
        self._shapes = {
            types.BOOL: Shape(ir.I1),
            types.CHAR: Shape(ir.I32),
            types.F32: Shape(ir.FLOAT),
            types.F64: Shape(ir.DOUBLE),
            types.UNIT: Shape(_EMPTY),
            types.NEVER: Shape(_EMPTY),
        }

    def __getitem__(self, type_: Type) -> Shape:
        found = self._shapes.get(type_)
        if found is None:
            self._check_sized(type_)
            self._begun.add(type_)
            found = self._shapes[type_] = self._shape(type_)
        return found

    def _check_sized(self, type_: Type) -> None:
        """The checker lets any type be a generic argument, and a closure capture any type."""
        if types.is_unsized(type_):
            message = f"`{type_}` can only stand behind a reference, but here it is held by value"
            raise SourceError(Diagnostic(message, self.span))
        if type_ in self._begun:
            raise SourceError(Diagnostic(f"recursive type `{type_}` has infinite size", self.span))

    def tag(self, enum: Type, variant: int) -> ConstInt:
        numbers = enum.head.discriminants
        stored = self[enum].ir_type
        return const(stored if isinstance(stored, ir.IntType) else ir.I32, numbers[variant])

    def zeros_are_first_variants(self, type_: Type) -> bool:
        """Whether no enum in it has a first variant whose tag is other than 0."""
        if type_ not in self._zeroed:
            parts: list[Type] = []
            if isinstance(type_, types.Array):
                parts = [type_.inner]
            elif self[type_].is_aggregate and not isinstance(type_, types.FnItem):
                parts = self._instances.program.fields(type_)
            is_moved = is_enum(type_) and any(type_.head.discriminants[:1])
            self._zeroed[type_] = not is_moved and all(map(self.zeros_are_first_variants, parts))
        return self._zeroed[type_]

    def holds_cell(self, type_: Type) -> bool:
        """Whether it can be written through a `&`, and so must not lie in read-only data."""
        if type_ not in self._cells:
            parts: list[Type] = []
            if isinstance(type_, types.Array):
                parts = [type_.inner]
            elif isinstance(type_, Adt | types.Tuple):
                parts = [field for own in self._instances.variants(type_) for field in own]
            is_cell = isinstance(type_, Adt) and type_.head.is_library and type_.head.name in _CELLS
            self._cells[type_] = is_cell or any(map(self.holds_cell, parts))
        return self._cells[type_]

    def _shape(self, type_: Type) -> Shape:
        match type_:
            case types.Int():
                return Shape(ir.int_type(type_.bits))
            case types.Array():
                return Shape(ir.array_type(self[type_.inner].ir_type, type_.length), True)
            case types.Simd():
                return Shape(ir.vector_type(ir.int_type(type_.lane.bits), type_.length))
            case types.Mask():
                return Shape(ir.vector_type(ir.I1, type_.length))
            case types.FnItem():
                return Shape(_EMPTY, True)
        if is_wide(type_):
            return Shape(
                OBJECT if isinstance(types.without_cells(type_.args[0]), types.Dyn) else SLICE
            )
        if _is_thin_pointer(type_):
            return Shape(ir.PTR)
        if is_enum(type_):
            return self._enum(type_)
        assert isinstance(type_, Adt | types.Tuple | types.Closure), type_
        fields = [self[field].ir_type for field in self._instances.program.fields(type_)]
        if isinstance(type_, types.Tuple) and type_.depth <= _DEEPEST_UNNAMED:
            return Shape(ir.struct_type(fields), True)
        return Shape(self._named(type_, fields), True)

    def _enum(self, enum: Type) -> Shape:
        if enum.head.is_fieldless_enum:
            fits = all(types.I32.low <= n <= types.I32.high for n in enum.head.discriminants)
            return Shape(ir.I32 if fits else ir.I64)
        variants = self._instances.variants(enum)
        if sorted(map(len, variants)) == [0, 1] and _is_thin_pointer(max(variants, key=len)[0]):
            return Shape(ir.PTR, null_variant=variants.index([]))
        if not any(self._layout.size(self[field].ir_type) for own in variants for field in own):
            return Shape(ir.I32)
        slots: dict[tuple[ir.Type, int], int] = {}
        positions = []
        for fields in variants:
            used: Counter[ir.Type] = Counter()
            own = []
            for field in fields:
                stored = self[field].ir_type
                used[stored] += 1
                own.append(slots.setdefault((stored, used[stored]), len(slots) + 1))
            positions.append(own)
        return Shape(self._named(enum, [ir.I32, *(stored for stored, _ in slots)]), True, positions)

    def _named(self, type_: Type, fields: list[ir.Type]) -> ir.StructType:
        # The prefix tells alias analysis that an index stays inside its array field.
        name = f"rx.{type_}"[:100]
        name = f"{name}.{len(self._structs)}" if name in self._structs else name
        self._structs[name] = ir.StructType(name, fields)
        return self._structs[name]


def _is_thin_pointer(type_: Type) -> bool:
    points = isinstance(type_, types.Ref | types.FnPointer) or types.handle_name(type_)
    return bool(points) and not is_wide(type_)
