"""The traits that the language implements itself: `Copy`, the `Fn` family, and the markers.

A marker such as `Integer` lets the library write one `impl` for all the widths. With it as a
bound, a parameter has the built-in operators, literals and casts.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from compiler.frontend.rx.definitions import Bound, Impl, Predicate, Signature
from compiler.frontend.rx.types import (
    BOOL,
    CHAR,
    ISIZE,
    NEVER,
    USIZE,
    Array,
    Closure,
    Float,
    FnItem,
    FnPointer,
    Int,
    Lanes,
    Projection,
    Ref,
    Tuple,
    Type,
    Variable,
    handle_name,
    known,
    substitute,
)

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.solver import Solver

_SCALAR = frozenset({"Scalar"})
_NUMBER = _SCALAR | {"Number"}
_INTEGER = _NUMBER | {"Integer"}
_IMPLIED = {
    "Scalar": _SCALAR,
    "Number": _NUMBER,
    "Integer": _INTEGER,
    "Signed": _INTEGER | {"Signed"},
    "Unsigned": _INTEGER | {"Unsigned"},
    "Float": _NUMBER | {"Float"},
    "Callable": frozenset({"Callable"}),
    "Lanes": frozenset({"Lanes"}),
}
_NONE: frozenset[str] = frozenset()
_MANTISSA_BITS = {32: 24, 64: 53}


def assumed_markers(assumptions: Sequence[Predicate]) -> dict[Type, frozenset[str]]:
    found: dict[Type, frozenset[str]] = {}
    for bound in assumptions:
        if isinstance(bound, Bound) and bound.trait.lang in _IMPLIED:
            found[bound.args[0]] = found.get(bound.args[0], _NONE) | _IMPLIED[bound.trait.lang]
    return found


def markers(solver: Solver, type_: Type) -> frozenset[str]:
    """Those that the type certainly has."""
    if type(type_) is Int:
        return _IMPLIED["Signed" if type_.signed else "Unsigned"]
    if type(type_) is Variable:
        if type_.name == Variable.ANY:
            return _NONE
        return _INTEGER if type_.name == Variable.INTEGER else _IMPLIED["Float"]
    if type_ is BOOL or type_ is CHAR:
        return _SCALAR
    if type(type_) is Float:
        return _IMPLIED["Float"]
    if isinstance(type_, Lanes):
        return _IMPLIED["Lanes"]
    if isinstance(type_, Closure | FnItem | FnPointer):
        return _IMPLIED["Callable"]
    return solver.markers.get(type_, _NONE)


def _has_marker(solver: Solver, type_: Type, marker: str) -> bool | None:
    if marker in markers(solver, type_):
        return True
    is_literal = type(type_) is Variable and type_.name == Variable.INTEGER
    return None if is_literal and marker in ("Signed", "Unsigned") else False


def may_apply(solver: Solver, impl: Impl, own: Type) -> bool:
    """False for an `impl<T: Number> … for T` and a type that is no number."""
    marker = impl.marker
    return marker not in _IMPLIED or _has_marker(solver, own, marker) is not False


def decide(solver: Solver, bound: Bound) -> bool | Literal["impls"] | None:
    """None if it is too early to say, and `impls` if it is for those to say."""
    name, own = bound.trait.lang, known(bound.args[0])
    if name in _IMPLIED:
        return _has_marker(solver, own, name)
    if name in ("Sized", "Send", "Sync"):
        return True
    if name == "Lossless":
        return _widens(own, known(bound.args[1]))
    if name == "Copy":
        return _is_copy(solver, bound, own)
    if not bound.trait.is_callable:
        return "impls"
    if isinstance(own, Ref) or handle_name(own) == "Box":
        solver.prove(Bound(bound.trait, (own.args[0], bound.args[1])))
        return True
    signature = signature_of(own)
    return bool(signature and solver.unify(bound.args[1], solver.reduce(Tuple(signature.params))))


def _is_copy(solver: Solver, bound: Bound, own: Type) -> bool | Literal["impls"]:
    if isinstance(own, Tuple | Array | Closure):
        parts = own.args[:1] if isinstance(own, Array) else own.args
        if isinstance(own, Closure):  # until its captures are known, it counts as `Copy`
            parts = tuple(substitute(field.type, own.args) for field in own.head.captures)
        for part in parts:
            solver.prove(Bound(bound.trait, (part,)))
        return True
    if isinstance(own, Ref):
        return not own.mutable
    return True if own is NEVER or markers(solver, own) else "impls"


def _widens(source: Type, target: Type) -> bool | None:
    """Whether `From` converts the one scalar to the other, on every machine that Rust knows."""
    if source is target:
        return False
    if type(source) is Variable or type(target) is Variable:
        return None if all(map(_may_be_scalar, (source, target))) else False
    if source is BOOL:
        return isinstance(target, Int | Float)
    if source is CHAR:
        return (
            isinstance(target, Int)
            and not target.signed
            and target.bits >= 32
            and target is not USIZE
        )
    if isinstance(source, Float):
        return isinstance(target, Float) and target.bits > source.bits
    if not isinstance(source, Int) or source in (ISIZE, USIZE):
        return False
    if isinstance(target, Float):
        return source.bits <= _MANTISSA_BITS[target.bits]
    if target is CHAR:
        return source.bits == 8 and not source.signed
    if not isinstance(target, Int) or (source.signed and not target.signed):
        return False
    if target in (ISIZE, USIZE):  # which may have 16 bits
        return source.bits + (source.signed != target.signed) <= 16
    return source.bits < target.bits


def _may_be_scalar(type_: Type) -> bool:
    return isinstance(type_, Variable | Int | Float) or type_ is BOOL or type_ is CHAR


def signature_of(callee: Type) -> Signature | None:
    """Of a function, a function pointer or a closure. It is not in normal form."""
    if isinstance(callee, FnPointer):
        return Signature(callee.params, callee.result)
    if not isinstance(callee, FnItem | Closure):
        return None
    params, result = callee.head.signature
    args = callee.args
    return Signature(tuple([substitute(p, args) for p in params]), substitute(result, args))


def call_result(solver: Solver, args: Sequence[Type]) -> Type | None:
    """`<F as FnOnce<Args>>::Output`, for the types that are callable of themselves."""
    own, trait = known(args[0]), solver.crate.lang_trait("FnOnce")
    if isinstance(own, Ref) or handle_name(own) == "Box":
        output = trait.object_types[0]
        return solver.reduce(Projection(output.head, (own.args[0], args[1])))
    signature = signature_of(own)
    if signature is None:
        return None
    solver.prove(Bound(trait, tuple(args)))
    return solver.reduce(signature.result)
