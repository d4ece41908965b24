"""Finds the few `impl`s that may apply to a type, by the name of its outermost layer."""

from collections.abc import Iterator

from compiler.frontend.rx import types
from compiler.frontend.rx.definitions import Impl
from compiler.frontend.rx.types import Type, Variable

BLANKET = ""  # the key of `impl<T> Trait for T`

_BY_KIND: dict[type[Type], str] = {
    types.Ref: "&",
    types.Array: "[",
    types.Slice: "[",
    types.Tuple: "(",
    types.Dyn: "dyn",
    types.FnPointer: "fn",
}
_BY_LITERAL = {Variable.INTEGER: tuple(types.INTEGERS), Variable.FLOAT: ("f32", "f64")}


def key_of(type_: Type) -> str:
    if type(type_) is types.Adt:
        return type_.head.name
    if isinstance(type_, types.Atom) and not isinstance(type_, types.Param):
        return type_.name
    return _BY_KIND.get(type(type_), BLANKET)


def keys_for(type_: Type) -> tuple[str, ...]:
    if type(type_) is Variable:
        return (*_BY_LITERAL.get(type_.name, ()), BLANKET)
    key = key_of(type_)
    return (key, BLANKET) if key else (BLANKET,)


class ImplIndex:
    """Names alone are its keys, so that the library is indexed without being parsed."""

    def __init__(self) -> None:
        self._impls: dict[tuple[str, str], list[Impl]] = {}

    def add(self, trait: str, key: str, impl: Impl) -> None:
        self._impls.setdefault((trait, key), []).append(impl)

    def find(self, trait: str, keys: tuple[str, ...]) -> Iterator[Impl]:
        for key in keys:
            yield from self._impls.get((trait, key), ())

    def all(self) -> list[Impl]:
        return [impl for impls in self._impls.values() for impl in impls]

    def of_trait(self, trait: str) -> list[Impl]:
        return [impl for (name, _), impls in self._impls.items() if name == trait for impl in impls]
