"""Rules for blocks, statements and control flow, and so for divergence."""

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.semantics import coercion
from compiler.frontend.rx.semantics.checker import Checker, JumpTarget, Rules, firm, unit
from compiler.frontend.rx.semantics.mutability import require_mutable
from compiler.frontend.rx.semantics.patterns import PatternChecker
from compiler.frontend.rx.semantics.unify import resolved, variables_in
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    BOOL,
    ERROR,
    I32,
    NEVER,
    UNIT,
    Dyn,
    FnPointer,
    Param,
    Type,
    Variable,
    parts,
)
from compiler.support.diagnostics import Span


def _block(cx: Checker, block: tree.Block, expected: Type | None) -> Expr:
    if block.items and block not in cx.crate.block_scopes:
        message = "Rx has no items inside a type"
        return cx.fail(block.items[0].span, message, help="define it outside")
    outer, diverged, mark = cx.scope, cx.diverges, cx.open_scope("block", block)
    cx.diverges, wanted = False, firm(expected)
    if block.items:
        cx.scope = cx.crate.block_scopes[block]
        for name in cx.scope.tables["values"]:  # its items hide outer variables too
            cx.hidden.append((name, outer.variables.pop(name, None)))
    target = JumpTarget(typed.Label(block.label.text), "block", wanted) if block.label else None
    if target:
        cx.targets.append(target)
    statements = [_statement(cx, statement) for statement in block.statements]
    tail = None
    if block.tail:
        tail = cx.expect(block.tail, wanted) if wanted else cx.sized(cx.infer(block.tail, expected))
    type_ = (wanted or tail.type) if tail else _without_tail(cx, block, statements, wanted)
    if target and cx.targets.pop().breaks:
        last = tail or typed.Constant(block.span, type_, 0)
        type_, [last] = _loop_value(cx, target, [last])
        tail, cx.diverges = tail and last, False
    cx.forget(mark)
    cx.scope, cx.diverges = outer, cx.diverges or diverged
    return typed.Block(block.span, type_, statements, tail, target.label if target else None)


def _statement(cx: Checker, statement: tree.Let | tree.Statement) -> typed.Let | Expr:
    if isinstance(statement, tree.Let):
        return _let(cx, statement)
    if statement.has_semicolon:
        return cx.sized(cx.infer(statement.expr))
    return cx.expect(statement.expr, UNIT)


def _without_tail(
    cx: Checker, block: tree.Block, statements: list[typed.Let | Expr], expected: Type | None
) -> Type:
    if cx.diverges:
        return NEVER
    if not expected or cx.unify(expected, UNIT):
        return UNIT
    last = statements[-1] if statements else None
    line, column = block.span.end_line, block.span.end_column
    span, advice = Span(line, column - 1, line, column), "the block ends without giving a value"
    if isinstance(last, Expr) and cx.solver.can_unify((last.type,), (expected,)):
        span, advice = block.statements[-1].span, "remove the `;` to make this the block's value"
    cx.mismatch(span, expected, UNIT, advice)
    return ERROR


def _let(cx: Checker, let: tree.Let) -> typed.Let:
    type_ = cx.written(let.annotation) if let.annotation else None
    value = None
    if let.value and type_:
        value = cx.expect(let.value, type_)
    elif let.value:
        value = _scrutinee(cx, let.value)
        type_ = _fixed(cx, value) if cx.edition else resolved(value.type)
    elif type_ is None:
        type_ = Variable()
        if cx.edition:
            message = "a `let` without an initialiser needs a type"
            type_ = cx.fail(let.pattern.span, message, help="write `let name: T;`").type
    if type_.depth > cx.crate.limits.nesting:
        cx.report.too_deep(let.span, cx.crate.limits.nesting)
    patterns = PatternChecker(cx)
    pattern = (patterns.check if let.otherwise else patterns.irrefutable)(let.pattern, type_)
    if value and patterns.borrows_mutably:
        require_mutable(cx, value)
    if value is None:
        # The course's variables start zeroed, which is no value of these types.
        is_zeroed = not any(isinstance(p, Variable | FnPointer | Dyn | Param) for p in parts(type_))
        for local in patterns.bound.values():
            local.is_late = True
            if not is_zeroed:
                cx.unassigned.append(local)
    otherwise = _let_else(cx, let.otherwise) if let.otherwise else None
    patterns.declare()
    return typed.Let(let.span, pattern, value, otherwise, not let.annotation)


def _scrutinee(cx: Checker, syntax: tree.Expr) -> Expr:
    value = cx.infer(syntax)
    return cx.coerce(value, Variable()) if value.type is NEVER else value


def _fixed(cx: Checker, value: Expr) -> Type:
    """In the course's language a `let` fixes its type at once: later uses cannot change it."""
    for variable in list(variables_in((value.type,))):
        if variable.name == Variable.INTEGER or variable in cx.never_variables[-1:]:
            cx.unify(variable, I32 if variable.name == Variable.INTEGER else UNIT)
        else:
            cx.needs_annotation(value.span, "cannot tell the element type of `[]`")
            cx.unify(variable, ERROR)
    return resolved(value.type)


def _let_else(cx: Checker, syntax: tree.Expr) -> Expr:
    diverges = cx.diverges
    otherwise = cx.infer(syntax)
    if otherwise.type is not NEVER and otherwise.type is not ERROR:
        advice = "end it with `return`, `break`, `continue` or `panic!`"
        cx.error(syntax.span, "the `else` of `let … else` does not diverge", help=advice)
    cx.diverges = diverges
    return otherwise


def _if(cx: Checker, expr: tree.If, expected: Type | None) -> Expr:
    wanted = firm(expected)
    if not expr.otherwise:
        if wanted and not cx.unify(wanted, UNIT):
            _missing_else(cx, expr, wanted)
            wanted = ERROR
        wanted = wanted or UNIT
    conditions, bodies = [], []
    every_arm_diverges = True
    diverges = False  # on all paths: some condition does, and so does each body before it
    for arm in expr.arms:
        conditions.append(cx.expect(arm.condition, BOOL))
        diverges = diverges or (cx.diverges and every_arm_diverges)
        bodies.append(_branch(cx, arm.body, wanted))
        every_arm_diverges = every_arm_diverges and cx.diverges
        cx.diverges = False
    if expr.otherwise:
        bodies.append(_branch(cx, expr.otherwise, wanted))
    cx.diverges = diverges or (every_arm_diverges and cx.diverges)
    if wanted is None:
        wanted, bodies = coercion.join(cx, bodies)
    otherwise = bodies.pop() if expr.otherwise else None
    branches = zip(expr.arms, conditions, bodies, strict=True)
    return typed.If(
        expr.span, wanted, [typed.Branch(a.span, c, b) for a, c, b in branches], otherwise
    )


def _missing_else(cx: Checker, expr: tree.If, expected: Type) -> None:
    line, column, _, _ = expr.span
    advice = "without an `else` an `if` gives `()`: add one, or put a value after it"
    cx.mismatch(Span(line, column, line, column + 2), expected, UNIT, advice)


def _branch(cx: Checker, body: tree.Expr, expected: Type | None) -> Expr:
    return cx.expect(body, expected) if expected else cx.infer(body)


def _match(cx: Checker, expr: tree.Match, expected: Type | None) -> Expr:
    scrutinee, wanted = _scrutinee(cx, expr.scrutinee), firm(expected)
    diverges, every_arm_diverges = cx.diverges, True
    arms = []
    for arm in expr.arms:
        patterns, mark = PatternChecker(cx, "binding"), cx.open_scope("pattern", arm)
        pattern = patterns.check(arm.pattern, scrutinee.type)
        if patterns.borrows_mutably:
            require_mutable(cx, scrutinee)
        patterns.declare()
        guard = cx.expect(arm.guard, BOOL) if arm.guard else None
        cx.diverges = False
        arms.append(typed.Arm(arm.span, pattern, guard, _branch(cx, arm.body, wanted)))
        every_arm_diverges = every_arm_diverges and cx.diverges
        cx.forget(mark)
    cx.diverges = diverges or every_arm_diverges
    if wanted is None:
        wanted, bodies = coercion.join(cx, [arm.body for arm in arms])
        for checked, body in zip(arms, bodies, strict=True):
            checked.body = body
    return typed.Match(expr.span, wanted, scrutinee, arms, expr.origin)


def _enter(cx: Checker, label: tree.Name | None, kind: str, expected: Type | None) -> JumpTarget:
    cx.targets.append(JumpTarget(typed.Label(label.text if label else ""), kind, expected))
    return cx.targets[-1]


def _while(cx: Checker, expr: tree.While, _: Type | None) -> Expr:
    target, diverges = _enter(cx, expr.label, "while", None), cx.diverges
    target.in_condition = True
    condition = cx.expect(expr.condition, BOOL)
    target.in_condition = False
    body = cx.expect(expr.body, UNIT)
    cx.targets.pop()
    cx.diverges = diverges
    return typed.While(expr.span, UNIT, condition, body, target.label)


def _loop(cx: Checker, expr: tree.Loop, expected: Type | None) -> Expr:
    wanted = firm(expected) if expr.origin == "loop" else None
    target, diverges = _enter(cx, expr.label, expr.origin, wanted), cx.diverges
    body = cx.expect(expr.body, UNIT)
    cx.targets.pop()
    cx.diverges = diverges
    type_ = _loop_value(cx, target, [])[0] if target.breaks else NEVER
    return typed.Loop(expr.span, type_, body, target.label)


def _loop_value(cx: Checker, target: JumpTarget, others: list[Expr]) -> tuple[Type, list[Expr]]:
    if target.expected:
        return target.expected, others
    results = [jump.value or unit(jump.span) for jump in target.breaks]
    type_, results = coercion.join(cx, results + others)
    for jump, result in zip(target.breaks, results, strict=False):
        jump.value = jump.value and result
    return type_, results[len(target.breaks) :]


def _target(cx: Checker, jump: tree.Break | tree.Continue, keyword: str) -> JumpTarget | None:
    """A `while` does not enclose its own condition."""
    if cx.targets and cx.targets[-1].in_condition:
        cx.report.not_in(2026, jump.span, f"`{keyword}` out of a `while` condition")
    for target in reversed(cx.targets):
        if jump.label and target.label.name == jump.label.text:
            if target.kind == "block" and keyword == "continue":
                cx.error(jump.span, "`continue` needs a loop, and this label is a block's")
            return target
        if not jump.label and not target.in_condition and target.kind != "block":
            return target
    if jump.label:
        cx.error(jump.label.span, f"use of undeclared label `{jump.label.text}`")
    else:
        cx.error(jump.span, f"`{keyword}` outside of a loop")
    return None


def _break(cx: Checker, syntax: tree.Break, _: Type | None) -> Expr:
    target = _target(cx, syntax, "break") or JumpTarget(typed.Label(""), "loop", ERROR)
    jump, expected = typed.Break(syntax.span, NEVER, target.label, None), target.expected
    if syntax.value and target.kind not in ("loop", "block"):
        cx.error(
            syntax.span, f"`break` with a value from a `{target.kind}` loop", help="use `loop`"
        )
        cx.failed(syntax.span, [syntax.value])
    elif syntax.value:
        jump.value = _branch(cx, syntax.value, expected)
    elif expected and not cx.unify(expected, UNIT):
        cx.mismatch(syntax.span, expected, UNIT, "give the loop its value: `break …`")
    target.breaks.append(jump)
    return jump


def _continue(cx: Checker, jump: tree.Continue, _: Type | None) -> Expr:
    target = _target(cx, jump, "continue")
    return typed.Continue(jump.span, NEVER, target.label if target else typed.Label(""))


def _return(cx: Checker, jump: tree.Return, _: Type | None) -> Expr:
    if cx.result is None:
        return cx.fail(jump.span, "`return` outside of a function")
    value = cx.expect(jump.value, cx.result) if jump.value else None
    if not value and not cx.unify(cx.result, UNIT):
        cx.mismatch(jump.span, cx.result, UNIT, "this function has to return a value")
    return typed.Return(jump.span, NEVER, value)


RULES: Rules = {
    tree.Block: _block,
    tree.If: _if,
    tree.Match: _match,
    tree.While: _while,
    tree.Loop: _loop,
    tree.Break: _break,
    tree.Continue: _continue,
    tree.Return: _return,
}
