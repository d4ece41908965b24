"""Finds the few `impl`s that may apply to a type, by the name of its outermost layer."""

from collections.abc import Iterator

from compiler.frontend.rx import types
from compiler.frontend.rx.definitions import Bound, Impl
from compiler.frontend.rx.types import Type, Variable, known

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


def detail_of(bound: Bound) -> str:
    """The key of the trait's first argument, or nothing if that may be of any type."""
    argument = known(bound.args[1]) if len(bound.args) > 1 else None
    return key_of(argument) if argument and type(argument) is not Variable else ""


class ImplIndex:
    """Names alone are its keys, so that the library is indexed without being parsed.

    A `detail` tells apart the many `impl`s that one type may have: `detail_of` for a trait's, and
    the name of a member for an inherent one. An empty detail matches all others.
    """

    def __init__(self) -> None:
        self._impls: dict[tuple[str, str], dict[str, list[Impl]]] = {}

    def add(self, trait: str, key: str, impl: Impl, detail: str = "") -> None:
        self._impls.setdefault((trait, key), {}).setdefault(detail, []).append(impl)

    def find(self, trait: str, keys: tuple[str, ...], detail: str) -> Iterator[Impl]:
        for key in keys:
            groups = self._impls.get((trait, key), {})
            for name in (detail, "") if detail else groups:
                yield from groups.get(name, ())

    def all(self) -> Iterator[Impl]:
        for groups in self._impls.values():
            for impls in groups.values():
                yield from impls
