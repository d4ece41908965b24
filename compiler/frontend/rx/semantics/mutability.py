"""Who may write to a place. A place that is written turns `deref` and `index` into their `_mut`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Function
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import Ref, handle_name, known

if TYPE_CHECKING:
    from compiler.frontend.rx.semantics.checker import Checker

_SPELLED_STEPS = 12  # a message does not quote a longer place
_MUTABLE_TRAITS = {"deref": "DerefMut", "index": "IndexMut"}


def require_mutable(cx: Checker, place: Expr, *, assigning: bool = False) -> None:
    """It is rooted in a `mut` variable or a temporary, or reached through `&mut` and never `&`."""
    reason, help = _obstacle(cx, place, assigning)
    if reason and not cx.crate.is_library:
        subject = _spelled(cx, place)
        action = f"assign to {subject}" if assigning else f"borrow {subject} as mutable"
        cx.error(place.span, f"cannot {action}, {reason}", "not mutable", help)


def _obstacle(cx: Checker, step: Expr, assigning: bool) -> tuple[str, str]:
    is_owned = True  # no `&mut` lies between the place and this step
    while True:
        if isinstance(step, typed.Field | typed.Index):
            is_owned = is_owned or handle_name(known(step.base.type)) == "Vec"
            step = step.base
        elif not isinstance(step, typed.Deref):
            break
        elif isinstance(call := step.operand, typed.Call) and call in cx.overloaded:
            if not _upgrade(cx, call):
                return _read_only(call)
            step, is_owned = _owner(call), True
        else:
            step, pointer = call, known(call.type)
            if isinstance(pointer, Ref) and not pointer.mutable:
                is_self = isinstance(step, typed.Variable) and step.local.name == "self"
                help = "take `&mut self`" if is_self else f"use `&mut {pointer.inner}`"
                return "which is behind a `&` reference", help
            is_owned = is_owned and not isinstance(pointer, Ref)
    if is_owned and isinstance(step, typed.Static) and not step.definition.item.mutable:
        return "which is in an immutable `static`", "pass a `&mut` to a variable instead"
    if is_owned and isinstance(step, typed.Variable):
        local = step.local
        if not local.mutable and not (assigning and local.is_late):
            name = local.name
            return f"as `{name}` is not declared as mutable", f"declare it as `mut {name}`"
    return "", ""


def _owner(call: typed.Call) -> Expr:
    """The `v` of `*index(&v, i)`."""
    borrow = call.args[0]
    while not isinstance(borrow, typed.Borrow):
        assert isinstance(borrow, typed.Coerce)
        borrow = borrow.operand
    return borrow.operand


def _upgrade(cx: Checker, call: typed.Call) -> bool:
    name = call.function.name
    if name not in _MUTABLE_TRAITS:
        return True
    bound = cx.bound(_MUTABLE_TRAITS[name], *call.type_args)
    if not cx.solver.holds(bound):
        return False
    function = bound.trait.members[f"{name}_mut"]
    assert isinstance(function, Function)
    call.function, call.type = function, Ref(call.type.args[0], True)
    borrow = call.args[0]
    while isinstance(borrow, typed.Coerce):
        borrow.type, borrow = Ref(borrow.type.args[0], True), borrow.operand
    assert isinstance(borrow, typed.Borrow)
    borrow.type, borrow.mutable = Ref(borrow.operand.type, True), True
    return True


def _read_only(call: typed.Call) -> tuple[str, str]:
    owner, trait = resolved(call.type_args[0]), _MUTABLE_TRAITS[call.function.name]
    help = f"implement `{trait}`"
    if str(owner).startswith(("HashMap<", "BTreeMap<")):
        help = "use `get_mut`, `insert` or `entry`"
    elif str(owner).startswith("Rc<"):
        help = "put the value in a `RefCell`, and call `borrow_mut()`"
    return f"as `{owner}` does not implement `{trait}`", help


def _spelled(cx: Checker, place: Expr) -> str:
    stars, path = "", ""
    for _ in range(_SPELLED_STEPS):
        if isinstance(place, typed.Variable):
            return f"`{stars}{place.local.name}{path}`"
        if isinstance(place, typed.Static):
            return f"`{stars}{place.definition.name}{path}`"
        if isinstance(place, typed.Field | typed.Index):
            path = (f".{place.name}" if isinstance(place, typed.Field) else "[_]") + path
            place = place.base
        elif isinstance(place, typed.Deref):
            call = place.operand
            if isinstance(call, typed.Call) and call in cx.overloaded:
                path, place = "[_]" * (len(call.args) - 1) + path, _owner(call)
            else:  # a field or an index dereferences by itself
                stars, place = stars + "*" * (not path), call
    return "this place"
