"""Blocks, variables, branches, loops and jumps.

A value that comes from several branches goes through a slot: making phis is `mem2reg`'s work.
"""

from compiler.frontend.rx import typed
from compiler.frontend.rx.lowering import guards, intrinsics, matches
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, Targets, i32
from compiler.frontend.rx.lowering.operators import branch
from compiler.frontend.rx.lowering.places import has_effects
from compiler.frontend.rx.typed import Expr
from compiler.ir.nodes import Block
from compiler.ir.values import Value


def _block(e: Emitter, block: typed.Block, destination: Value | None) -> Value | None:
    outer = len(e.in_scope)
    if not block.label:
        with e.scope():
            _statements(e, block)
            result = e.lower(block.tail, destination) if block.tail else None
        if block not in e.whole_body:
            e.undeclare(outer)
        return result
    slot, end = e.result_slot_for(block.type, destination), e.block("block.end")
    e.labels[block.label] = Targets(end, end, slot, len(e.guards))
    with e.scope():
        _statements(e, block)
        if block.tail:
            e.into(block.tail, slot)
    e.undeclare(outer)
    e.fall_into(end)
    return e.result_from(block.type, slot)


def _statements(e: Emitter, block: typed.Block) -> None:
    for statement in block.statements:
        if isinstance(statement, typed.Let):
            outer, e.b.span = e.b.span, e.span_of(statement)
            _let(e, statement)
            e.declare(matches.locals_in(statement.pattern))
            e.b.span = outer
        else:
            with e.scope():
                e.discard(statement)


def _let(e: Emitter, let: typed.Let) -> None:
    if let in e.unit.decisions:
        with e.scope():
            matches.destructure(e, let)
    elif not let.value:
        for local in matches.locals_in(let.pattern):
            e.clear(local.type, e.variable(local))
    elif not isinstance(let.pattern, typed.Bind):
        with e.scope():
            e.discard(let.value)
    elif let.pattern.local.name.startswith("$"):  # its temporaries last for the `for` or the macro
        e.into(let.value, e.variable(let.pattern.local))
    else:
        slot = e.variable(let.pattern.local)
        with e.scope(slot):
            if guards.is_counted(let.value, e):
                guards.hold(e, let.value, slot)
            else:
                e.into(let.value, slot)


def _if(e: Emitter, expr: typed.If, destination: Value | None) -> Value | None:
    branches, last = _possible(e, expr) if e.in_library else (expr.branches, expr.otherwise)
    if not branches:
        return e.lower(last, destination) if last else None
    slot, end = e.result_slot_for(expr.type, destination), e.block("if.end")
    for each in branches:
        then = e.block("then")
        otherwise = end if each is branches[-1] and not last else e.block("else")
        then.span = e.span_of(each.body)
        branch(e, each.condition, then, otherwise)
        e.start(then)
        with e.scope():
            e.into(each.body, slot)
        e.b.jump(end)
        e.start(otherwise)
    if last:
        e.b.block.span = e.span_of(last)
        with e.scope():
            e.into(last, slot)
        e.fall_into(end)
    return e.result_from(expr.type, slot)


def _possible(e: Emitter, expr: typed.If) -> tuple[list[typed.Branch], Expr | None]:
    """The library asks about its type parameters with `if`. Only the answer makes code."""
    branches = []
    for each in expr.branches:
        known = intrinsics.known(e, each.condition)
        if known is None:
            branches.append(each)
        elif known:
            return branches, each.body
    return branches, expr.otherwise


def _while(e: Emitter, expr: typed.While, _: Value | None) -> None:
    test, body, end = e.block("while.test"), e.block("while.body"), e.block("while.end")
    test.span, body.span = e.span_of(expr.condition), e.span_of(expr.body)
    e.labels[expr.label] = Targets(test, end, None, len(e.guards))
    e.fall_into(test)
    branch(e, expr.condition, body, end)
    _loop_body(e, expr, body)


def _loop(e: Emitter, expr: typed.Loop, destination: Value | None) -> Value | None:
    slot, body = e.result_slot_for(expr.type, destination), e.block("loop")
    e.b.jump(body)
    e.labels[expr.label] = Targets(body, e.block("loop.end"), slot, len(e.guards))
    _loop_body(e, expr, body)
    return e.result_from(expr.type, slot)


def _loop_body(e: Emitter, loop: typed.While | typed.Loop, first: Block) -> None:
    targets = e.labels[loop.label]
    e.start(first)
    e.discard(loop.body)
    e.b.jump(targets.next)
    e.start(targets.exit)


def _leaving_with(e: Emitter, value: Expr, slot: Value | None) -> None:
    """Write the value of a `break` or `return`.

    Inside an aggregate literal, the half-built aggregate may occupy the same slot, and would be
    corrupted if this value jumped back into it halfway. So such a value is built in a temporary.
    """
    if slot and e.open_literals and e.is_aggregate(value.type) and has_effects(value):
        e.copy(value.type, e.temporary(value), slot)
    else:
        e.into(value, slot)


def _leave(e: Emitter, targets: Targets, value: Expr | None) -> None:
    if value:
        with e.scope():
            _leaving_with(e, value, targets.result)
    e.release(e.guards[targets.guards :])
    e.b.jump(targets.exit)
    e.start(e.block("dead"))


def _continue(e: Emitter, jump: typed.Continue, _: Value | None) -> None:
    targets = e.labels[jump.label]
    e.release(e.guards[targets.guards :])
    e.b.jump(targets.next)
    e.start(e.block("dead"))


def _return(e: Emitter, jump: typed.Return, _: Value | None) -> None:
    if e.return_to:
        _leave(e, e.return_to, jump.value)
    else:
        return_from(e, jump.value)
        e.start(e.block("dead"))


def return_from(e: Emitter, value: Expr | None) -> None:
    result: Value | None = i32(0) if e.is_main else None
    with e.scope():
        if value and e.is_scalar(value.type) and not e.result_slot:
            result = e.value(value)
        elif value:
            _leaving_with(e, value, e.result_slot)
    e.release(e.guards)
    e.b.ret(result)


RULES: Rules = {
    typed.Block: _block,
    typed.If: _if,
    typed.While: _while,
    typed.Loop: _loop,
    typed.Break: lambda e, jump, _: _leave(e, e.labels[jump.label], jump.value),
    typed.Continue: _continue,
    typed.Return: _return,
}
