"""The words of type errors: how a type is shown, why a bound fails, and what to write instead."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Bound, Definition, Equality, Function, Predicate
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.types import (
    BOOL,
    CHAR,
    STR,
    Adt,
    Closure,
    Float,
    Int,
    Param,
    Ref,
    Type,
    Variable,
    handle_name,
    known,
)

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.checker import Checker

DERIVABLE = ("Debug", "Clone", "Copy", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash", "Default")
_LITERALS = {Variable.INTEGER: "an integer", Variable.FLOAT: "a floating-point number"}

# By trait: `{0}` is the type, and `{1}` the trait's first argument.
_FAILURES = {
    "Iterator": "`{0}` is not an iterator",
    "IntoIterator": "`{0}` is not an iterator",
    "Display": "`{0}` doesn't implement `Display`",
    "Debug": "`{0}` doesn't implement `Debug`",
    "FromIterator": "a value of type `{0}` cannot be built from an iterator over `{1}`",
    "Sum": "a value of type `{0}` cannot be made by summing an iterator over `{1}`",
    "PartialEq": "cannot compare `{0}` with `{1}`",
    "Try": "the `?` operator can only be applied to a `Result` or an `Option`, not `{0}`",
    "FromResidual": "the `?` operator cannot return this from a function that gives `{0}`",
    "Termination": "`main` must return `()` or a `Result`, not `{0}`",
    "Step": "a range of `{0}` is not an iterator: only integers and characters can be counted",
    "Joinable": "only text and sequences can be joined, not `{0}`",
    "TextPart": "a `String` cannot be built from an iterator over `{0}`",
    "SizedAsInRust": "Rx has no `size_of` for `{0}`",
}
_REMEDIES = {
    "FromResidual": "`?` on a `Result` or an `Option` needs a function that returns the same",
    "Step": "count with an integer, and convert it with `as`",
    **dict.fromkeys(("Joinable", "TextPart"), "make text of each with `.map(|x| x.to_string())`"),
    "SizedAsInRust": "only scalars and their arrays are laid out as rustc does",
}
# What the functions that desugaring calls stand for.
_SUGAR = {"__write": "`{}`", "fmt": "the format", "branch": "`?`"}
_MARKERS = ("Integer", "Signed", "Unsigned", "Float", "Number", "Scalar", "Lossless")


def shown(type_: Type) -> str:
    type_ = known(type_)
    return (type(type_) is Variable and _LITERALS.get(type_.name)) or f"`{type_}`"


def innermost(type_: Type) -> Type:
    """What is left of `&[Vec<T>; 3]` without its layers: `T`."""
    while (type_ := known(type_)).args and (not isinstance(type_, Adt) or type_.head.is_library):
        type_ = type_.args[0]
    return type_


def unsatisfied(
    failed: Predicate, goal: Predicate | None, by: Definition | None
) -> tuple[str, str, str]:
    """A message, a label and advice. `failed` is what the proof of `goal` came down to."""
    label = f"required by {_SUGAR.get(by.name) or f'`{by.name}`'}" if by else ""
    if isinstance(failed, Equality):
        own, wanted = failed.projection.args[0], failed.type
        if failed.projection.head.parent.is_callable:
            return f"expected `{own}` to return `{wanted}`", label, ""
        return f"type mismatch: expected `{failed.projection}` to be `{wanted}`", label, ""
    if failed.trait.lang in _MARKERS and isinstance(goal, Bound):
        failed = goal
    bound = Bound(failed.trait, tuple(map(resolved, failed.args)))
    name, own = bound.trait.lang, bound.args[0]
    if name == "From" and isinstance(goal, Bound) and goal.trait.lang == "FromResidual":
        message = f"`?` couldn't convert the error from `{bound.args[1]}` to `{own}`"
        return message, "", f"implement `From<{bound.args[1]}>` for `{own}`, or use `map_err`"
    if bound.trait.is_callable:
        found = "a closure that takes other arguments" if isinstance(own, Closure) else f"`{own}`"
        return f"expected an `{bound.spelled_trait}`, found {found}", label, ""
    general = f"the trait bound `{own}: {bound.spelled_trait}` is not satisfied"
    message = _FAILURES[name].format(*bound.args) if name in _FAILURES else general
    return message, label, how_to_implement(bound)


def how_to_implement(bound: Bound) -> str:
    name, own = bound.trait.name, known(bound.args[0])
    if bound.trait.lang in _REMEDIES:
        return _REMEDIES[name]
    if isinstance(own, Param):
        return f"add the bound `{own}: {name}`"
    if isinstance(own, Float) and name in ("Ord", "Eq", "Hash"):
        return "floating-point numbers have only a partial order: use `partial_cmp` or `total_cmp`"
    is_own = isinstance(own, Adt) and not own.head.is_library
    if is_own and bound.trait.lang in DERIVABLE:
        return f"put `#[derive({name})]` on `{own.head.name}`"
    if name == "Display":
        return "format it with `{:?}`" + ", or implement `Display`" * is_own
    if is_own or not bound.trait.is_library:
        return f"write `impl {bound.spelled_trait} for {own}`"
    return ""


def turbofish(by: Definition | None) -> str:
    if isinstance(by, Function) and by.own_generics:
        return f"give the result a type, or write `{by.name}::<…>`"
    return ""


def conversion(cx: Checker, expr: typed.Expr, target: Type) -> str:
    found, target = resolved(expr.type), resolved(target)
    kinds = cx.markers(found)
    if isinstance(expr, typed.Assign) and not expr.op and target is BOOL:
        return "`=` assigns; `==` compares"
    if "Integer" in kinds and target is BOOL:
        return "compare it: `… != 0`"
    if isinstance(target, Float) and isinstance(expr, typed.Constant) and "Integer" in kinds:
        return f"write `{expr.value!s}.0`"
    if ("Number" in kinds and isinstance(target, Int | Float)) or (
        found is BOOL and isinstance(target, Int)
    ):
        return f"convert it with `as {target}`"
    if target is Ref(STR) and handle_name(innermost(found)) == "String":
        return "call `.as_str()`"
    if handle_name(target) == "String" and found is Ref(STR):
        return "write `String::from(…)`"
    if target is CHAR and isinstance(expr, typed.Constant) and found is Ref(STR):
        return "a `char` has single quotes"
    fits = cx.solver.can_unify
    if isinstance(target, Ref) and fits((found,), target.args):
        return f"borrow it with `{'&mut' if target.mutable else '&'}`"
    if (isinstance(found, Ref) or handle_name(found) == "Box") and fits(found.args, (target,)):
        return "dereference it with `*`"
    for wrapper, wrapped, how in ((target, found, "wrap it in `{}(…)`"), (found, target, "")):
        name = wrapper.head.name if isinstance(wrapper, Adt) and wrapper.head.is_library else ""
        if name in _WRAPPERS and fits(wrapper.args[:1], (wrapped,)):
            return (
                how.format(_WRAPPERS[name]) or "take the value out with `match`, `?` or `unwrap()`"
            )
    return ""


_WRAPPERS = {"Option": "Some", "Result": "Ok", "Box": "Box::new"}
