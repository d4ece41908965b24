"""Third pass: check and evaluate constants. Array lengths come here too, as types need them."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.semantics.bodies import RULES
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.semantics.evaluate import Constant, Evaluator, NotConstantError
from compiler.frontend.rx.semantics.program import Program, Scope
from compiler.frontend.rx.semantics.resolve import constant_type
from compiler.frontend.rx.types import ERROR, Type, core

_FORBIDDEN: dict[type[tree.Node], str] = {
    **dict.fromkeys((tree.Call, tree.MethodCall), "a call"),
    **dict.fromkeys((tree.Break, tree.Continue, tree.Return), "a jump"),
    **dict.fromkeys((tree.While, tree.Loop), "a loop"),
    tree.Block: "a block",
    tree.If: "an `if`",
    tree.Borrow: "a borrow",
    tree.Deref: "a dereference",
    tree.Assign: "an assignment",
}


def evaluate_constants(program: Program) -> None:
    for item in program.constants:
        _value_of(program, item)


def evaluate(program: Program, expr: tree.Expr, type_: Type, scope: Scope) -> Constant | None:
    report = program.report
    nodes = list(tree.walk(expr))
    for node in nodes:
        if what := _FORBIDDEN.get(type(node)):
            advice = "constants are made of literals, constants, operators, arrays and structs"
            report.error(node.span, f"a constant expression cannot contain {what}", help=advice)
            return None
    simple = expr.operand if isinstance(expr, tree.Unary) and expr.op == "-" else expr
    is_negated_twice = simple is not expr and isinstance(simple, tree.IntLiteral)
    if is_negated_twice or not isinstance(simple, tree.IntLiteral | tree.BoolLiteral | tree.Path):
        report.not_in(2026, expr.span, "constant expressions beyond a literal or a constant's name")
    checker = Checker(program, scope, RULES)
    expr = checker.expect(expr, type_)
    checker.finish()
    if checker.has_failed:
        return None
    evaluator = Evaluator(lambda item: _value_of(program, item))
    try:
        # A variable or a cycle is an error even where `&&` skips it, or it has no type yet.
        for node in nodes:
            if isinstance(node, tree.Path):
                evaluator.value(node)
        is_typed = all(core(n.type) is not ERROR for n in nodes if isinstance(n, tree.Expr))
        return evaluator.value(expr) if is_typed else None
    except NotConstantError as error:
        if error.diagnostic:
            report.add(error.diagnostic)
        return None


def _value_of(program: Program, item: tree.ConstItem) -> Constant | None:
    def compute() -> None:
        type_ = constant_type(program, item)
        value = evaluate(program, item.value, type_, program.scopes[item])
        if value is not None and type_ is not ERROR:
            program.values[item] = value

    program.once("value", item, compute)
    return program.values.get(item)
