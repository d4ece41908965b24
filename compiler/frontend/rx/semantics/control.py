"""Rules for blocks, statements and control flow, and so for divergence."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.semantics.checker import Checker, LoopFrame, Rules
from compiler.frontend.rx.semantics.inference import derefs_to_coerce, final_type, unify
from compiler.frontend.rx.semantics.resolve import resolve_type
from compiler.frontend.rx.tree import Binding, Expr
from compiler.frontend.rx.types import BOOL, ERROR, NEVER, UNIT, Record, Type
from compiler.support.diagnostics import Span


def declare(cx: Checker, binding: Binding) -> None:
    name = binding.name
    if isinstance(cx.scope.find_value(name), tree.ConstItem | Record):
        message = f"`{name}` names a constant here, so it cannot name a variable"
        cx.error(binding.span, message, help="choose another name")
    if binding.mutable:
        binding.access = "mutable"
    cx.scope.variables[name] = binding
    cx.scope.declared.add(name)


def _block(cx: Checker, block: tree.Block, expected: Type | None) -> Type:
    outer, diverged = cx.scope, cx.diverges
    cx.scope, cx.diverges = cx.program.block_scope(block, outer), False
    variables = outer.variables
    # What each name meant outside, to be put back. The block's items hide outer variables too.
    hidden = {name: variables.pop(name, None) for name in cx.scope.values} if block.items else {}
    for statement in block.statements:
        if isinstance(statement, tree.Let):
            name = statement.binding.name
            hidden.setdefault(name, variables.get(name))
            _let(cx, statement)
        elif statement.has_semicolon:
            cx.infer_value(statement.expr)
        else:
            cx.expect(statement.expr, UNIT)
    type_ = _block_result(cx, block, expected)
    for name, variable in hidden.items():
        if variable:
            variables[name] = variable
        else:
            variables.pop(name, None)
    cx.scope, cx.diverges = outer, cx.diverges or diverged
    return type_


def _block_result(cx: Checker, block: tree.Block, expected: Type | None) -> Type:
    if block.tail and expected:
        block.tail = cx.expect(block.tail, expected)
        return expected
    if block.tail:
        return cx.infer_value(block.tail, NEVER).type
    if cx.diverges:
        return NEVER
    if not expected or unify(expected, UNIT):
        return UNIT
    last = block.statements[-1] if block.statements else None
    line, column = block.span.end_line, block.span.end_column
    span, advice = Span(line, column - 1, line, column), "the block ends without giving a value"
    if isinstance(last, tree.Statement) and derefs_to_coerce(last.expr.type, expected) is not None:
        span, advice = last.span, "remove the `;` to make this the block's value"
    return cx.mismatch(span, expected, UNIT, advice)


def _let(cx: Checker, let: tree.Let) -> None:
    binding = let.binding
    if not let.value:
        binding.access = "late"
    if binding.annotation:
        binding.type = resolve_type(cx.program, binding.annotation, cx.scope)
        if let.value:
            let.value = cx.expect(let.value, binding.type)
    elif let.value:
        let.value = cx.infer_value(let.value)
        binding.type = UNIT if let.value.type is NEVER else final_type(let.value.type)
    else:
        advice = f"write `let {binding.name}: T;`"
        cx.error(binding.span, "a `let` without an initialiser needs a type", help=advice)
    declare(cx, binding)


def _if(cx: Checker, expr: tree.If, expected: Type | None) -> Type:
    wanted = expected if expr.otherwise else UNIT
    if not expr.otherwise and expected and not unify(expected, UNIT):
        _missing_else(cx, expr, expected)
        wanted = ERROR
    bodies = []
    every_arm_diverges = True
    diverges = False  # on all paths: some condition does, and so does each body before it
    for arm in expr.arms:
        arm.condition = cx.expect(arm.condition, BOOL)
        diverges = diverges or (cx.diverges and every_arm_diverges)
        bodies.append(_branch(cx, arm.body, wanted))
        every_arm_diverges = every_arm_diverges and cx.diverges
        cx.diverges = False
    if expr.otherwise:
        bodies.append(_branch(cx, expr.otherwise, wanted))
    cx.diverges = diverges or (every_arm_diverges and cx.diverges)
    if wanted is None:
        wanted, bodies = cx.join(bodies)
    if expr.otherwise:
        expr.otherwise = bodies.pop()
    for arm, body in zip(expr.arms, bodies, strict=True):
        arm.body = body
    return wanted


def _missing_else(cx: Checker, expr: tree.If, expected: Type) -> None:
    line, column, _, _ = expr.span
    advice = "without an `else` an `if` gives `()`: add one, or put a value after it"
    cx.mismatch(Span(line, column, line, column + 2), expected, UNIT, advice)


def _branch(cx: Checker, body: Expr, expected: Type | None) -> Expr:
    if expected:
        return cx.expect(body, expected)
    cx.infer(body)
    return body


def _while(cx: Checker, expr: tree.While, _: Type | None) -> Type:
    frame, diverges = LoopFrame(expr, in_condition=True), cx.diverges
    cx.loops.append(frame)
    expr.condition = cx.expect(expr.condition, BOOL)
    frame.in_condition = False
    cx.expect(expr.body, UNIT)
    cx.loops.pop()
    cx.diverges = diverges
    return UNIT


def _loop(cx: Checker, expr: tree.Loop, expected: Type | None) -> Type:
    frame, diverges = LoopFrame(expr, expected), cx.diverges
    cx.loops.append(frame)
    cx.expect(expr.body, UNIT)
    cx.loops.pop()
    cx.diverges = diverges
    cx.effects += 1
    if not frame.breaks or expected:
        return expected if frame.breaks and expected else NEVER
    results = [jump.value or tree.UnitLiteral(jump.span, type=UNIT) for jump in frame.breaks]
    type_, results = cx.join(results)
    for jump, result in zip(frame.breaks, results, strict=True):
        jump.value = jump.value and result
    return type_


def _target(cx: Checker, jump: Expr, keyword: str) -> LoopFrame | None:
    """A `while` does not enclose its own condition."""
    cx.effects += 1
    if cx.loops and cx.loops[-1].in_condition:
        cx.report.not_in(2026, jump.span, f"`{keyword}` out of a `while` condition")
    frame = next((frame for frame in reversed(cx.loops) if not frame.in_condition), None)
    if frame is None:
        cx.error(jump.span, f"`{keyword}` outside of a loop")
    return frame


def _break(cx: Checker, jump: tree.Break, _: Type | None) -> Type:
    frame = _target(cx, jump, "break")
    expected = frame.expected if frame else ERROR
    if frame:
        frame.breaks.append(jump)
    if not jump.value:
        if expected and not unify(expected, UNIT):
            cx.mismatch(jump.span, expected, UNIT, "give the loop its value: `break …`")
        return NEVER
    if frame and isinstance(frame.node, tree.While):
        cx.error(jump.span, "`break` with a value from a `while` loop", help="use `loop`")
    jump.value = _branch(cx, jump.value, expected)
    return NEVER


def _continue(cx: Checker, jump: tree.Continue, _: Type | None) -> Type:
    _target(cx, jump, "continue")
    return NEVER


def _return(cx: Checker, jump: tree.Return, _: Type | None) -> Type:
    if jump.value:
        jump.value = cx.expect(jump.value, cx.result)
    elif not unify(cx.result, UNIT):
        cx.mismatch(jump.span, cx.result, UNIT, "this function has to return a value")
    cx.effects += 1
    return NEVER


RULES: Rules = {
    tree.Block: _block,
    tree.If: _if,
    tree.While: _while,
    tree.Loop: _loop,
    tree.Break: _break,
    tree.Continue: _continue,
    tree.Return: _return,
}
