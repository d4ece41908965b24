"""The rule for names and `Owner::name` paths, and what to say when one is not found."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.absent import ABSENT_VALUES, absent
from compiler.frontend.rx.semantics import builtins
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.resolve import constant_type, resolve_type
from compiler.frontend.rx.types import ERROR, Enum, Record, Type
from compiler.support.diagnostics import did_you_mean


def _path(cx: Checker, path: tree.Path, _: Type | None) -> Type:
    if path.arguments:
        return cx.error(path.span, f"`{path.name}` takes no type arguments")
    if path.owner:
        return _associated(cx, path, resolve_type(cx.program, path.owner, cx.scope, sized=False))
    if variable := cx.scope.variables.get(path.name):
        path.target, path.is_place, path.access = variable, True, variable.access
        return variable.type
    found = cx.scope.self_type if path.name == "Self" else cx.scope.find_value(path.name)
    if isinstance(found, tree.ConstItem):
        path.target, path.is_place = found, found.is_static
        return constant_type(cx.program, found)
    if isinstance(found, Record) and found.is_unit:
        return found
    if isinstance(found, tree.FnItem) or path.name in builtins.FUNCTIONS:
        return _function_value(cx, path)
    return not_found(cx, path, "value")


def _associated(cx: Checker, path: tree.Path, owner: Type) -> Type:
    if isinstance(owner, Enum) and path.name in owner.variants:
        return owner
    member = cx.program.members.get(owner, {}).get(path.name)
    if isinstance(member, tree.ConstItem):
        path.target = member
        return constant_type(cx.program, member)
    if member or path.name in builtins.names_of(owner):
        return _function_value(cx, path)
    return no_member(cx, path, owner)


def _function_value(cx: Checker, path: tree.Path) -> Type:
    error = absent("function values", path.span)
    return cx.error(path.span, error.message, f"write `{path.name}(…)` to call it", error.help)


def no_member(cx: Checker, path: tree.Path, owner: Type) -> Type:
    if owner is ERROR:
        return ERROR
    variants = owner.variants if isinstance(owner, Enum) else {}
    names = [*variants, *cx.program.members.get(owner, {}), *builtins.names_of(owner)]
    what = "variant or associated item" if variants else "associated item"
    message = f"no {what} named `{path.name}` found for `{owner}`"
    return cx.error(path.span, message, "not found", did_you_mean(path.name, names))


def not_found(cx: Checker, path: tree.Path, what: str) -> Type:
    name, scope = path.name, cx.scope
    own = scope.self_type
    if name == "self":
        advice = "a method takes `self`, `&self` or `&mut self` as its first parameter"
    elif name in scope.declared:
        advice = f"the `{name}` declared earlier lives only to the end of its block"
    elif any(name in outer.declared or name in outer.variables for outer in scope.outwards()):
        advice = "an item cannot see the variables around it: pass the value as a parameter"
    elif scope.find_type(name) or name == "Self":
        advice = f"`{name}` is a type: write `{name} {{ … }}` or `{name}::…`"
    elif isinstance(own, Record) and what == "value" and name in own.fields:
        advice = f"did you mean `self.{name}`?"
    elif own and name in cx.program.members.get(own, {}):
        advice = f"did you mean `Self::{name}`?"
    else:
        items = [item for outer in scope.outwards() for item in outer.values]
        names = [*items, *(scope.variables if what == "value" else builtins.FUNCTIONS)]
        advice = ABSENT_VALUES.get(name) or did_you_mean(name, names)
    return cx.error(path.span, f"cannot find {what} `{name}` in this scope", "not found", advice)


RULES: Rules = {tree.Path: _path}
