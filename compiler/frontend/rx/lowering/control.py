"""Blocks, variables, branches, loops and jumps.

A value that comes from several branches goes through a slot: making phis is `mem2reg`'s work.
"""

from compiler.frontend.rx import tree
from compiler.frontend.rx.lowering.emitter import Emitter, LoopTargets, Rules, i32
from compiler.frontend.rx.lowering.operators import branch
from compiler.frontend.rx.lowering.unit import is_aggregate, is_scalar
from compiler.frontend.rx.tree import Expr
from compiler.ir.nodes import Block
from compiler.ir.values import Value, zero


def _block(e: Emitter, block: tree.Block, destination: Value | None) -> Value | None:
    for statement in block.statements:
        if isinstance(statement, tree.Let):
            _let(e, statement)
        else:
            e.discard(statement.expr)
    return e.lower(block.tail, destination) if block.tail else None


def variable(e: Emitter, binding: tree.Binding, name: str) -> Value:
    outer, e.b.span = e.b.span, binding.span
    e.slots[binding] = slot = e.slot(binding.type, name)
    slot.variable, e.b.span = binding.name, outer
    return slot


def _let(e: Emitter, let: tree.Let) -> None:
    outer, e.b.span = e.b.span, let.span
    slot = variable(e, let.binding, let.binding.name)
    if let.value:
        e.into(let.value, slot)
    else:
        e.clear(let.binding.type, slot)
    e.b.span = outer


def _result_slot(e: Emitter, expr: Expr, destination: Value | None) -> Value | None:
    return e.slot(expr.type, "result") if is_scalar(expr.type) else destination


def _result(e: Emitter, expr: Expr, slot: Value | None) -> Value | None:
    return e.load(expr.type, slot) if slot and is_scalar(expr.type) else None


def _if(e: Emitter, expr: tree.If, destination: Value | None) -> Value | None:
    slot, end = _result_slot(e, expr, destination), e.block("if.end")
    for arm in expr.arms:
        then = e.block("then")
        otherwise = end if arm is expr.arms[-1] and not expr.otherwise else e.block("else")
        then.span = arm.body.span
        branch(e, arm.condition, then, otherwise)
        e.start(then)
        e.into(arm.body, slot)
        e.b.jump(end)
        e.start(otherwise)
    if expr.otherwise:
        e.b.block.span = expr.otherwise.span
        e.into(expr.otherwise, slot)
        e.fall_into(end)
    return _result(e, expr, slot)


def _while(e: Emitter, expr: tree.While, _: Value | None) -> None:
    test, body, end = e.block("while.test"), e.block("while.body"), e.block("while.end")
    test.span, body.span = expr.condition.span, expr.body.span
    e.fall_into(test)
    branch(e, expr.condition, body, end)
    _loop_body(e, expr.body, LoopTargets(test, end, None), body)


def _loop(e: Emitter, expr: tree.Loop, destination: Value | None) -> Value | None:
    slot, body = _result_slot(e, expr, destination), e.block("loop")
    e.b.jump(body)
    _loop_body(e, expr.body, LoopTargets(body, e.block("loop.end"), slot), body)
    return _result(e, expr, slot)


def _loop_body(e: Emitter, body: Expr, targets: LoopTargets, first: Block) -> None:
    e.start(first)
    e.loops.append(targets)
    e.discard(body)
    e.loops.pop()
    e.b.jump(targets.next)
    e.start(targets.exit)


def _leaving_with(e: Emitter, value: Expr, slot: Value | None) -> None:
    """Write the value of a `break` or `return`.

    Inside an aggregate literal, the half-built aggregate may occupy the same slot, and would be
    corrupted if this value jumped back into it halfway. So such a value is built in a temporary.
    """
    if slot and e.open_literals and value.has_effects and is_aggregate(value.type):
        e.copy(value.type, e.temporary(value), slot)
    else:
        e.into(value, slot)


def _break(e: Emitter, jump: tree.Break, _: Value | None) -> None:
    targets = e.loops[-1]
    if jump.value:
        _leaving_with(e, jump.value, targets.result)
    e.b.jump(targets.exit)
    e.start(e.block("dead"))


def _continue(e: Emitter, _: tree.Continue, __: Value | None) -> None:
    e.b.jump(e.loops[-1].next)
    e.start(e.block("dead"))


def _return(e: Emitter, jump: tree.Return, _: Value | None) -> None:
    return_from(e, jump.value)
    e.start(e.block("dead"))


def return_from(e: Emitter, value: Expr | None) -> None:
    if value and is_scalar(value.type):
        e.b.ret(e.value(value))
        return
    if value:
        _leaving_with(e, value, e.result_slot)
    e.b.ret(i32(0) if e.is_main else None)


def _diverge(e: Emitter, expr: tree.Diverge, _: Value | None) -> Value | None:
    e.discard(expr.operand)
    return None if is_aggregate(expr.type) else zero(e.unit.ir_type(expr.type))


RULES: Rules = {
    tree.Block: _block,
    tree.If: _if,
    tree.While: _while,
    tree.Loop: _loop,
    tree.Break: _break,
    tree.Continue: _continue,
    tree.Return: _return,
    tree.Diverge: _diverge,
}
