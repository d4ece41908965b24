"""Describes Rx's variables and types to the debugger, as layouts.py and heap.py place them."""

from collections.abc import Iterator
from functools import cache

from compiler.analysis import heap
from compiler.frontend import variables as shown
from compiler.frontend.rx import types
from compiler.frontend.rx.lowering.layouts import is_enum, is_wide
from compiler.frontend.rx.lowering.unit import Lifetime, Unit
from compiler.frontend.rx.types import Adt, Type
from compiler.frontend.variables import Bytes, Declarations, Declared, Field, SourceType

_LENGTH = 4  # the bytes of a `usize`, and of an enum's tag
_BYTE = shown.Scalar("u8", 1, "unsigned")
# The library's types that are shown as just one of their fields.
_SHOWN_AS = {"Rc": 0, "Cell": 0, "RefCell": 1, "BinaryHeap": 0, "HashMap": 0, "HashSet": 0}


def declarations(unit: Unit) -> Declarations:
    describer, program = _Describer(unit), unit.program
    found = Declarations()
    for function, lifetimes in unit.lifetimes.items():
        if not function.library:
            found.functions[function.name] = [
                each for lifetime in lifetimes for each in describer.variables(lifetime)
            ]
    for static in program.statics:
        type_ = describer.type(program.concrete(static.type, ()))
        found.globals.append(Declared(static.name, type_, unit.data.static(static).name))
    return found


class _Describer:
    def __init__(self, unit: Unit) -> None:
        self._unit, self._layout = unit, unit.module.layout
        self._pointer = self._layout.pointer_bytes
        self.type = cache(self._describe)

    def variables(self, lifetime: Lifetime) -> Iterator[Declared]:
        local, rows = lifetime.local, range(lifetime.start, lifetime.end)
        if lifetime.is_environment:
            for each in self._fields(local.type.args[0], 0):
                yield Declared(each.name, each.type, lifetime.slot.id, rows, (0,), each.offset)
        elif not local.name.startswith("$"):
            yield Declared(local.name, self.type(local.type), lifetime.slot.id, rows)

    def _describe(self, type_: Type) -> SourceType:
        name, size = str(type_), self._layout.size(self._unit.ir_type(type_))
        match type_:
            case types.Int():
                return shown.Scalar(name, size, "signed" if type_.signed else "unsigned")
            case types.Float():
                return shown.Scalar(name, size, "float")
            case types.BOOL | types.CHAR:
                return shown.Scalar(name, size, "bool" if type_ is types.BOOL else "char")
            case types.Array(inner=inner, length=length):
                return shown.Sequence(name, size, lambda: self.type(inner), lambda b: (b, length))
            case types.Lanes():
                return self._lanes(type_, name, size)
            case types.FnPointer():
                return shown.Pointer(name, size, lambda: None, to_code=True)
            case types.Ref():
                return self._reference(type_, name, size, "&mut {}" if type_.mutable else "&{}")
            case Adt() if type_.head.is_library and (known := self._library(type_, name, size)):
                return known
            case Adt() if is_enum(type_):
                return self._enum(type_, name, size)
            case Adt() | types.Tuple() | types.Closure():
                return self._record(type_, 0, size)
        return shown.Record(name, size, list, name, "")

    def _lanes(self, type_: types.Lanes, name: str, size: int) -> SourceType:
        lane, length = type_.lane, type_.length
        bits = 1 if isinstance(type_, types.Mask) else lane.bits
        element = self.type(type_.scalar)
        return shown.Sequence(name, size, lambda: element, lambda b: (b, length), lane_bits=bits)

    def _reference(self, type_: Type, name: str, size: int, wrapper: str) -> SourceType:
        target = type_.args[0]

        def extent(wide: Bytes) -> tuple[Bytes, int]:
            return wide.follow(0), wide.number(self._pointer, _LENGTH)

        if not is_wide(type_):
            return shown.Pointer(name, size, lambda: self.type(target), wrapper)
        if target is types.STR:
            return shown.Sequence(name, size, lambda: _BYTE, extent, '""')
        if isinstance(target, types.Slice):
            return shown.Sequence(name, size, lambda: self.type(target.inner), extent)
        return shown.Record(name, size, list, wrapper.format(target), "")

    def _library(self, type_: Adt, name: str, size: int) -> SourceType | None:
        kind, length_at = type_.head.name, self._layout.offset(heap.VEC, 1)

        def text(string: Bytes) -> tuple[Bytes, int]:
            held = string.follow(0).follow(0)
            return held.at(_LENGTH), held.number(0, _LENGTH)

        def elements(vec: Bytes) -> tuple[Bytes, int]:
            return vec.follow(0).follow(0), vec.follow(0).number(length_at, _LENGTH)

        if kind == "Box":
            return self._reference(type_, name, size, "Box({})")
        if kind == "String":
            return shown.Sequence(name, size, lambda: _BYTE, text, '""')
        if kind == "Vec":
            return shown.Sequence(name, size, lambda: self.type(type_.args[0]), elements)
        if kind == "Rc":
            return self._reference(self._unit.program.fields(type_)[0], name, size, "Rc({})")
        if kind == "VecDeque":
            _, head, length = (each.offset for each in self._fields(type_, 0))
            return shown.Sequence(
                name,
                size,
                lambda: self.type(type_.args[0]),
                lambda b: (elements(b)[0], b.number(length, _LENGTH)),
                position=lambda b, at: (b.number(head, _LENGTH) + at) % (elements(b)[1] or 1),
            )
        if kind in _SHOWN_AS:
            only = self._fields(type_, 0)[_SHOWN_AS[kind]]._replace(name="")
            return shown.Record(name, size, lambda: [only], f"{kind}(", ")")
        return None

    def _enum(self, type_: Adt, name: str, size: int) -> SourceType:
        shape = self._unit.layouts[type_]
        variants = range(len(type_.head.variants))

        def tag(variant: int) -> int | None:
            if shape.null_variant is None:
                return self._unit.layouts.tag(type_, variant).value
            return 0 if variant == shape.null_variant else None

        def cases() -> dict[int | None, SourceType]:
            return {tag(variant): self._record(type_, variant, size) for variant in variants}

        return shown.Variants(name, size, _LENGTH if shape.is_aggregate else size, cache(cases))

    def _record(self, type_: Type, variant: int, size: int) -> SourceType:
        title, names = _title_and_names(type_, variant)
        if isinstance(type_, types.Tuple):
            opening, closing = "(", ",)" if len(names) == 1 else ")"
        elif not names:
            opening, closing = title, ""
        else:
            opening, closing = (f"{title} {{ ", " }") if names[0] else (f"{title}(", ")")
        fields = cache(lambda: self._fields(type_, variant))
        return shown.Record(str(type_), size, fields, opening, closing)

    def _fields(self, type_: Type, variant: int) -> list[Field]:
        shape, found = self._unit.layouts[type_], []
        names = _title_and_names(type_, variant)[1]
        for index, own in enumerate(self._unit.program.fields(type_, variant)):
            slot = shape.slots[variant][index] if shape.slots else index
            offset = self._layout.offset(shape.ir_type, slot) if shape.is_aggregate else 0
            found.append(Field(names[index], offset, self.type(own)))
        return found


def _title_and_names(type_: Type, variant: int) -> tuple[str, list[str]]:
    if isinstance(type_, types.Closure):
        return "closure", [capture.name for capture in type_.head.captures]
    if isinstance(type_, Adt):
        own = type_.head.variants[variant]
        return own.name, ["" if field.name.isdigit() else field.name for field in own.fields]
    return "", [""] * len(type_.args)
