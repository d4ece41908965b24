"""Counts the borrows of a `RefCell`, so that one which conflicts panics as it does in Rust.

There is no `Drop` to end a borrow. So a guard counts only where the function that made it can see
its end: in a variable until its block ends, or in a temporary until its statement does. One that is
moved stops counting at once. A borrow so never lasts longer than Rust's, and no panic is false.
"""

from typing import TypeGuard

from compiler.frontend.rx import typed
from compiler.frontend.rx.lowering.emitter import Emitter, Guard, i32
from compiler.frontend.rx.lowering.layouts import Wide
from compiler.frontend.rx.program import Instance
from compiler.frontend.rx.types import I32
from compiler.ir.ops import Op
from compiler.ir.values import Value

_WEIGHTS = {"RefCell::borrow": 1, "RefCell::borrow_mut": -1}
_MOST_COUNTED = 16  # in one function at once, since every `return` has code for each


def is_counted(expr: typed.Expr, e: Emitter) -> TypeGuard[typed.Call]:
    if not isinstance(expr, typed.Call) or not expr.function.is_library:
        return False
    return expr.function.qualified_name in _WEIGHTS and len(e.guards) < _MOST_COUNTED


def hold(e: Emitter, call: typed.Call, slot: Value) -> Value:
    """Write the call's guard to `slot`, and count it until the current scope ends."""
    with e.at(call):
        cell = e.value(call.args[0])
        e.invoke(Instance(call.function, call.type_args), [cell], slot)
        count = cell.pointer if isinstance(cell, Wide) else cell
        weight, held = i32(_WEIGHTS[call.function.qualified_name]), e.slot(I32, "held")
        e.store(weight, held)
        e.store(e.b.binary(Op.ADD, e.load(I32, count), weight), count)
    e.guards.append(Guard(slot, count, held))
    return slot
