"""Refuses a `RefCell` that is plainly borrowed twice.

Rust panics there. Rx has no `Drop` to end a borrow, so it counts none and would run on.
"""

from compiler.frontend.rx import typed
from compiler.frontend.rx.semantics.checker import Checker

# A variable, and the fields that lead from it to the cell.
_Cell = tuple[typed.Local | int, ...]


def check_borrows(cx: Checker, node: typed.Node, held: dict[_Cell, typed.Let]) -> None:
    """`held` has the cells whose guards are in variables, each with its `let`."""
    if isinstance(node, typed.Borrow) and isinstance(node.operand, typed.Variable):
        return  # a guard that is only borrowed stays where it is
    if isinstance(node, typed.Variable | typed.Assign):
        target = node.target if isinstance(node, typed.Assign) else node
        if isinstance(target, typed.Variable):
            _release(held, target.local, is_assigned=target is not node)
    if (let := held.get(_borrowed_cell(node))) and (_is_mutable(node) or _is_mutable(let.value)):
        message = "this `RefCell` is still borrowed, and Rx has no panic for that"
        label = f"the borrow on line {let.span.line} lasts to the end of its block"
        cx.error(node.span, message, label, "end that borrow first, with `drop` or a block")
    own = []
    for child in typed.children(node):
        check_borrows(cx, child, held)
        if isinstance(child, typed.Let) and isinstance(child.pattern, typed.Bind):
            cell = _borrowed_cell(child.value)
            if cell and held.setdefault(cell, child) is child:
                own.append(cell)
    for cell in own:
        held.pop(cell, None)


def _is_borrow(call: typed.Call) -> bool:
    function = call.function
    return function.is_library and function.qualified_name in (
        "RefCell::borrow",
        "RefCell::borrow_mut",
    )


def _is_mutable(call: typed.Node | None) -> bool:
    return isinstance(call, typed.Call) and call.function.name == "borrow_mut"


def _release(held: dict[_Cell, typed.Let], local: typed.Local, *, is_assigned: bool) -> None:
    for cell, let in list(held.items()):
        is_guard = isinstance(let.pattern, typed.Bind) and let.pattern.local is local
        if is_guard or (is_assigned and cell[0] is local):
            del held[cell]


def _borrowed_cell(call: typed.Node | None) -> _Cell:
    if not isinstance(call, typed.Call) or not _is_borrow(call):
        return ()
    step, fields = call.args[0], []
    while not isinstance(step, typed.Variable):
        if isinstance(step, typed.Field):
            fields.append(step.index)
        is_deref = isinstance(step, typed.Call) and step.function.qualified_name == "Deref::deref"
        if not is_deref and not isinstance(step, typed.Field | typed.Deref | typed.Borrow):
            return ()
        [step] = typed.children(step)  # type: ignore[assignment]
    return (step.local, *fields)
