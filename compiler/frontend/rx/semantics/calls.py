"""Rules for calls: finding the function or method, borrowing the receiver, checking arguments."""

from collections.abc import Sequence

from msgspec.structs import replace

from compiler.frontend.rx import tree
from compiler.frontend.rx.absent import ABSENT_METHODS
from compiler.frontend.rx.report import counted
from compiler.frontend.rx.semantics import builtins, vectors
from compiler.frontend.rx.semantics.checker import Checker, Rules, shown
from compiler.frontend.rx.semantics.names import no_member, not_found
from compiler.frontend.rx.semantics.places import is_lane, require_mutable
from compiler.frontend.rx.semantics.resolve import is_generic, resolve_type
from compiler.frontend.rx.syntax.outline import IO_ALIASES
from compiler.frontend.rx.tree import Builtin, Expr, FnItem
from compiler.frontend.rx.types import (
    ERROR,
    STR,
    Box,
    Enum,
    Lanes,
    Mask,
    Record,
    Ref,
    Simd,
    Type,
    core,
    known,
)
from compiler.support.diagnostics import did_you_mean

Callee = FnItem | Builtin


def _call(cx: Checker, call: tree.Call, expected: Type | None) -> Type:
    callee = call.callee
    if not isinstance(callee, tree.Path):
        if cx.infer(callee) is not ERROR:
            cx.error(callee.span, f"expected a function, found {shown(callee.type)}")
        return _failed_call(cx, call.args)
    target = _callee(cx, call, callee, expected)
    if target is None:
        return _failed_call(cx, call.args)
    call.target = target = _with_type_arguments(cx, target, callee, callee.arguments)
    return _arguments(cx, call, target, _params(target))


def _callee(cx: Checker, call: tree.Call, path: tree.Path, expected: Type | None) -> Callee | None:
    if path.owner:
        return _associated(cx, path, _owner(cx, path.owner, expected))
    name = path.name
    found = cx.scope.variables.get(name) or cx.scope.find_value(name)
    if isinstance(found, FnItem):
        return found
    if found:
        what = "a variable" if isinstance(found, tree.Binding) else "a constant"
        cx.error(path.span, f"expected a function, but `{name}` is {what}")
        return None
    builtin = (builtins.DIALECT_FUNCTIONS if cx.program.dialect else builtins.FUNCTIONS).get(name)
    if builtin is None:
        not_found(cx, path, "function")
    elif name in IO_ALIASES:
        cx.report.not_in(2025, path.span, f"`{name}`", f"write `{IO_ALIASES[name]}`")
    elif name not in builtins.INTEGER_IO:
        cx.report.not_in(2026, path.span, f"the built-in `{name}`")
    if name == "exit" and call is not cx.final_exit:
        cx.report.not_in(2025, call.span, "`exit` anywhere but at the very end of `main`")
    return builtin


def _owner(cx: Checker, syntax: tree.NamedType, expected: Type | None) -> Type:
    """The type before `::`. `Simd::splat(1)` may infer its type arguments; `Vec::new()` may not."""
    is_open = not syntax.arguments and is_generic(syntax.name, cx.scope)
    if is_open and isinstance(expected, Lanes) and syntax.name == expected.NAME:
        return expected
    return resolve_type(cx.program, syntax, cx.scope, sized=False)


def _associated(cx: Checker, path: tree.Path, owner: Type) -> Callee | None:
    if owner is ERROR:
        return None
    if isinstance(owner, Enum) and path.name in owner.variants:
        message = f"`{owner}::{path.name}` is a variant without data, not a function"
        cx.error(path.span, message, help="remove the parentheses")
        return None
    found = cx.program.members.get(owner, {}).get(path.name) or builtins.member(owner, path.name)
    if isinstance(found, Callee):
        _check_edition(cx, found, path)
        return found
    if found:
        cx.error(path.span, f"expected a function, but `{owner}::{path.name}` is a constant")
    else:
        no_member(cx, path, owner)
    return None


def _check_edition(cx: Checker, target: Callee, at: tree.Node) -> None:
    if isinstance(target, Builtin) and target.name in ("clone", "to_string"):
        edition = 2025 if target.name == "clone" else 2026
        cx.report.not_in(edition, at.span, f"the built-in `{target.name}`")


def _method_call(cx: Checker, call: tree.MethodCall, expected: Type | None) -> Type:
    if core(cx.infer(call.receiver)) is ERROR:
        return _failed_call(cx, call.args)
    target, receiver = _find_method(cx, call.receiver, call.method.text)
    if target is None:
        _no_method(cx, call, receiver.type)
        return _failed_call(cx, call.args)
    _check_edition(cx, target, call.method)
    if target.receiver == "&mut self":
        require_mutable(cx, receiver)
    if target.receiver != "self":
        if is_lane(receiver):
            receiver.is_place = False  # a lane has no address, so a copy is borrowed
        receiver = cx.borrowed(receiver, target.receiver == "&mut self")
    call.receiver = receiver
    call.target = target = _with_type_arguments(cx, target, call.method, call.arguments)
    if isinstance(target, Builtin) and target.name == "select" and len(call.args) == 2:
        return vectors.check_select(cx, call, target, expected)
    return _arguments(cx, call, target, _params(target)[1:])


def _find_method(cx: Checker, receiver: Expr, name: str) -> tuple[Callee | None, Expr]:
    """The method, and the receiver dereferenced down to the type that has it.

    As in Rust, at each layer a method that takes the receiver as it is comes before one that
    borrows it. So `clone` on a `&T` is `T`'s if it has one, and otherwise copies the reference.
    """
    while True:
        type_ = receiver.type
        if isinstance(type_, Ref):
            methods = _methods(cx, known(type_.inner), name)
            if found := methods.get("&mut self" if type_.mutable else "&self"):
                return found, cx.dereferenced(receiver)
        methods = _methods(cx, type_, name)
        found = methods.get("self") or methods.get("&self") or methods.get("&mut self")
        if found or not isinstance(type_, Ref | Box):
            return found, receiver
        receiver = cx.dereferenced(receiver)


def _methods(cx: Checker, owner: Type, name: str) -> dict[tree.Receiver, Callee]:
    """By how they take `self`. The program's own hides a built-in that takes it the same way."""
    both = builtins.member(owner, name), cx.program.members.get(owner, {}).get(name)
    return {found.receiver: found for found in both if isinstance(found, Callee)}


def _no_method(cx: Checker, call: tree.MethodCall, type_: Type) -> None:
    name = call.method.text
    members = cx.program.members.get(type_, {})
    if name in members or name in builtins.names_of(type_):
        advice = f"it takes no `self`: write `{type_}::{name}`"
    elif isinstance(type_, Record) and name in type_.fields:
        advice = f"`{name}` is a field: remove the parentheses"
    elif name == "clone" and isinstance(core(type_), Record):
        advice = f"put `#[derive(Clone)]` on `{core(type_)}`"
    elif name == "to_string" and type_ is STR:
        advice = "write `String::from(…)`"
    else:
        advice = "" if members else ABSENT_METHODS.get(name, "")
        advice = advice or did_you_mean(name, [*members, *builtins.names_of(type_)])
    message = f"no method named `{name}` found for {shown(call.receiver.type)}"
    cx.error(call.method.span, message, "method not found", advice)


def _with_type_arguments(
    cx: Checker, target: Callee, at: tree.Node, arguments: Sequence[tree.Node]
) -> Callee:
    if isinstance(target, Builtin) and isinstance(target.owner, Simd | Mask):
        if target.name == "cast":
            return replace(target, result=vectors.cast_result(cx, target.owner, at, arguments))
        if target.name in builtins.LANE_MOVES:
            return replace(target, lanes=vectors.move_distance(cx, at, arguments))
    if arguments:
        cx.error(arguments[0].span, "this function takes no type arguments")
    return target


def _params(target: Callee) -> Sequence[Type]:
    return target.params if isinstance(target, Builtin) else [p.type for p in target.params]


def _arguments(
    cx: Checker, call: tree.Call | tree.MethodCall, target: Callee, params: Sequence[Type]
) -> Type:
    if len(call.args) == len(params):
        call.args = [cx.expect(arg, param) for arg, param in zip(call.args, params, strict=True)]
    else:
        name = target.name if isinstance(target, Builtin) else target.name.text
        given = f"{len(call.args)} {'was' if len(call.args) == 1 else 'were'} given"
        message = f"`{name}` takes {counted(len(params), 'argument')}, but {given}"
        cx.error(call.span, message, help=f"it takes ({', '.join(map(str, params))})")
        _failed_call(cx, call.args)
    if isinstance(target, Builtin) and isinstance(target.owner, Simd):
        vectors.check_lane_literals(cx, target.owner, call.args)
    cx.effects += 1
    return target.result


def _failed_call(cx: Checker, args: list[Expr]) -> Type:
    for arg in args:
        cx.expect(arg, ERROR)
    return ERROR


RULES: Rules = {tree.Call: _call, tree.MethodCall: _method_call}
