"""Last pass: check every function's body, which leaves the tree typed."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.semantics import calls, control, literals, names, operators, places
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.inference import unify
from compiler.frontend.rx.semantics.program import Program
from compiler.frontend.rx.types import UNIT
from compiler.support.diagnostics import START

RULES: Rules = {
    **literals.RULES,
    **names.RULES,
    **places.RULES,
    **operators.RULES,
    **calls.RULES,
    **control.RULES,
}


def check_bodies(program: Program) -> None:
    main = program.main
    if main is None and program.report.edition:
        what = "a program without `main`"
        program.report.not_in(program.report.edition, START, what, "add `fn main() { … }`")
    for function in program.functions:
        cx = Checker(program, program.scopes[function], RULES)
        cx.result = function.result
        if function is main:
            _check_main(cx, function)
        for param in function.params:
            control.declare(cx, param)
        if function.body:
            function.body = cx.expect(function.body, function.result)
        cx.finish()


def _check_main(cx: Checker, main: tree.FnItem) -> None:
    if main.generics:
        what = "lifetime parameters or a `where` clause on `main`"
        cx.report.not_in(2026, main.generics, what, "write `fn main() { … }`")
    if main.params:
        cx.error(main.params[0].span, "`main` takes no parameters", help="read with `getInt()`")
    if main.returns and not unify(main.result, UNIT):
        cx.error(main.returns.span, "`main` must return `()`", help="set the status with `exit`")
    if not isinstance(body := main.body, tree.Block):
        return
    statement = body.statements[-1] if body.statements else None
    last = body.tail or (statement.expr if isinstance(statement, tree.Statement) else None)
    callee = last.callee if isinstance(last, tree.Call) else None
    if isinstance(callee, tree.Path) and callee.name == "exit" and not callee.owner:
        cx.final_exit = last
    else:
        what = "a `main` that does not end with a call to `exit`"
        cx.report.not_in(2025, main.name.span, what, "make `exit(0);` its last statement")
