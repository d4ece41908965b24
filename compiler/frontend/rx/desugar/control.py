"""`for`, `if let`, `while let`, `?`, ranges and assignments to several places."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.desugar.build import Builder, Step
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.tree import Expr, Pattern

# By whether a range has a start, has an end, and includes its end.
_RANGES = {
    (True, True, False): "Range",
    (True, True, True): "RangeInclusive",
    (True, False, False): "RangeFrom",
    (False, True, False): "RangeTo",
    (False, True, True): "RangeToInclusive",
    (False, False, False): "RangeFull",
}
_PLAIN_PATTERNS = (tree.NamePattern, tree.WildPattern, tree.TuplePattern, tree.RefPattern)


def for_loop(node: tree.For) -> Expr:
    """let mut it = into_iter(e); loop { match next(&mut it) { None => break, Some(p) => … } }"""
    new, head = Builder(node.span), Builder(node.iterable.span)
    item, pattern, body = Builder(node.pattern.span), node.pattern, node.body
    if not all(isinstance(part, _PLAIN_PATTERNS) for part in tree.walk(pattern)):
        # It may be refutable, and a `let` is where that is reported in the user's terms.
        unpack = tree.Let(pattern.span, pattern, None, item.path("$item"))
        pattern, body = item.bind("$item", mutable=True), Builder(body.span).block([unpack], body)
    step = Builder(node.pattern.span.to(node.iterable.span)).match(
        head.call("iter::Iterator::next", head.borrow(head.path("$iter"), mutable=True)),
        "for",
        (head.variant("option::Option::None"), tree.Break(head.span, None)),
        (item.variant("option::Option::Some", pattern), body),
    )
    iterator = head.let("$iter", head.call("iter::IntoIterator::into_iter", node.iterable), True)
    return new.block([iterator], tree.Loop(node.span, new.block([], step), node.label, "for"))


def conjuncts(condition: Expr) -> list[Expr]:
    """`a`, `b` and `c` for `a && b && c`."""
    found = []
    while type(condition) is tree.Binary and condition.op == "&&" and not condition.parenthesized:
        found.append(condition.right)
        condition = condition.left
    return [condition, *reversed(found)]


def has_let(condition: Expr) -> bool:
    return any(type(part) is tree.LetCondition for part in conjuncts(condition))


def while_let(node: tree.While, report: Report) -> Expr:
    """loop { match e { p => …, _ => break } }"""
    arm = tree.Arm(node.span, node.condition, node.body)
    step = _test(arm, tree.Break(node.condition.span, None), "while let", report)
    return tree.Loop(node.span, Builder(node.span).block([], step), node.label, "while let")


def if_let(node: tree.If, report: Report) -> Expr:
    """match e { p => …, _ => the rest of the chain }"""
    rest = node.otherwise
    plain: list[tree.Arm] = []  # last first

    def chain() -> Expr | None:
        return tree.If(plain[-1].span.to(node.span), plain[::-1], rest) if plain else rest

    for arm in reversed(node.arms):
        if has_let(arm.condition):
            rest, plain = _test(arm, chain(), "if let", report), []
            rest.span = arm.span.to(node.span)
        else:
            plain.append(arm)
    return chain() or node


def _test(arm: tree.Arm, otherwise: Expr | None, origin: str, report: Report) -> Expr:
    """Conditions after a `let` become its guard."""
    new = Builder(arm.span)
    tests: list[tuple[tree.LetCondition | None, Expr | None]] = []
    for part in conjuncts(arm.condition):
        if isinstance(part, tree.LetCondition):
            tests.append((part, None))
        else:
            binding, guard = tests.pop() if tests else (None, None)
            both = tree.Binary(guard.span.to(part.span), "&&", guard, part) if guard else part
            tests.append((binding, both))
    if len(tests) > 1 and otherwise and origin == "if let":
        message = "Rx has no `else` after a condition with a `let` that is not its first part"
        report.error(arm.condition.span, message, help="nest the tests, or `match` on a tuple")
    result = arm.body
    for binding, guard in reversed(tests):
        if binding:
            matched = tree.MatchArm(binding.span, binding.pattern, guard, result)
            failed = tree.MatchArm(binding.span, new.wild(), None, otherwise or new.unit())
            result = tree.Match(arm.span, binding.value, [matched, failed], origin)
        elif guard:
            result = tree.If(arm.span, [tree.Arm(arm.span, guard, result)], otherwise)
    return result


def question_mark(node: tree.Try) -> Expr:
    """match branch(e) { Continue(v) => v, Break(r) => return from_residual(r) }"""
    new = Builder(node.span)
    failure = new.call("ops::FromResidual::from_residual", new.path("$residual"))
    return new.match(
        new.call("ops::Try::branch", node.operand),
        "?",
        (new.variant("ops::ControlFlow::Continue", new.bind("$value")), new.path("$value")),
        (
            new.variant("ops::ControlFlow::Break", new.bind("$residual")),
            tree.Return(node.span, failure),
        ),
    )


def range_struct(node: tree.Range) -> tree.StructLiteral:
    name = _RANGES[bool(node.start), bool(node.end), node.inclusive]
    fields = {name: end for name, end in (("start", node.start), ("end", node.end)) if end}
    if name == "RangeInclusive":
        fields["exhausted"] = tree.BoolLiteral(node.span, False)
    return Builder(node.span).struct(f"ops::{name}", **fields)


def is_destructured(target: Expr) -> bool:
    if isinstance(target, tree.Call):
        return isinstance(target.callee, tree.Path) and target.callee.name[0].isupper()
    if isinstance(target, tree.StructLiteral):
        return isinstance(target.base, tree.Underscore | None)
    return isinstance(target, tree.TupleLiteral | tree.ArrayLiteral | tree.Underscore)


def destructuring(node: tree.Assign) -> Expr:
    """{ let (x, y) = e; a = x; b = y; }"""
    assignments: list[Step] = []

    def pattern_for(target: Expr) -> Pattern:
        span = target.span
        match target:
            case tree.Underscore():
                return tree.WildPattern(span)
            case tree.Range(start=None, end=None):
                return tree.RestPattern(span)
            case tree.TupleLiteral():
                return tree.TuplePattern(span, [pattern_for(part) for part in target.elements])
            case tree.ArrayLiteral():
                return tree.SlicePattern(span, [pattern_for(part) for part in target.elements])
            case tree.Call(callee=tree.Path() as path) if is_destructured(target):
                return tree.TupleStructPattern(span, path, [pattern_for(a) for a in target.args])
            case tree.StructLiteral() if is_destructured(target):
                fields = [
                    tree.FieldPattern(init.span, init.field, pattern_for(init.value))
                    for init in target.fields
                ]
                return tree.StructPattern(span, target.path, fields, target.base is not None)
        part, name = Builder(span), f"$part{len(assignments)}"
        assignments.append(tree.Assign(span, "", target, part.path(name)))
        return part.bind(name)

    parts = tree.Let(node.span, pattern_for(node.target), None, node.value)
    return Builder(node.span).block([parts, *assignments])
