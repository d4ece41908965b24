"""The `match` stage: reports the program's missing cases, then compiles each instance's arms."""

from collections.abc import Iterator

from compiler.driver.context import Context
from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import ConstDef, Function
from compiler.frontend.rx.matching.coverage import TooComplexError, missing_case
from compiler.frontend.rx.matching.decisions import decide
from compiler.frontend.rx.matching.trees import Compare, Leaf, Switch, Tree, in_order
from compiler.frontend.rx.mono import Instances
from compiler.frontend.rx.program import Program
from compiler.frontend.rx.report import Report, counted
from compiler.support.diagnostics import Diagnostic, SourceError

Matcher = typed.Match | typed.Let


class Decisions(dict[Matcher, Tree]):
    """The tree of each `match`, and of each `let` that does more than name a value."""

    def __init__(self) -> None:
        super().__init__()
        self.bodies: set[typed.Body] = set()  # those that have one


def compile_matches(instances: Instances, report: Report, ctx: Context) -> Decisions:
    found: dict[typed.Body, list[Matcher]] = {}

    def matchers(body: typed.Body) -> list[Matcher]:
        if body not in found:
            found[body] = [node for node in typed.walk(body) if _is_matcher(node)]  # type: ignore[misc]
        return found[body]

    decisions, node = Decisions(), None
    named = [
        (each.name, each.body, each.function.is_library) for each in instances.functions.values()
    ]
    try:
        for written in _written_bodies(instances.program):
            for node in matchers(written):
                _check(node, report)
        report.stop_on_errors()
        for name, body, is_library in named + [("", b, True) for b in instances.constants.values()]:
            for node in matchers(body) if body else ():
                assert body
                decisions.bodies.add(body)
                if node not in decisions:
                    decisions[node] = _compile(node)
                if isinstance(node, typed.Match) and not is_library:
                    _remark(name, node, decisions[node], ctx)
    except TooComplexError:
        assert node
        message = "these patterns are too complex: their combinations are past the pattern limit"
        advice = "match on fewer values at once, or test some of them in a guard"
        raise SourceError(Diagnostic(message, node.span, help=advice)) from None
    return decisions


def _is_matcher(node: typed.Node) -> bool:
    if type(node) is not typed.Let:
        return type(node) is typed.Match
    pattern = node.pattern
    is_name = type(pattern) is typed.Bind and not pattern.inner and not pattern.by_reference
    return node.value is not None and not is_name and type(pattern) is not typed.Wildcard


def _written_bodies(program: Program) -> Iterator[typed.Body]:
    """Generic functions too, whether or not anything uses them."""
    written: list[Function | ConstDef] = [*program.functions, *program.closures, *program.constants]
    for definition in written:
        if body := program.body(definition):
            yield body


def _check(node: Matcher, report: Report) -> None:
    if isinstance(node, typed.Let):
        pattern = node.pattern
        if not node.otherwise and (case := missing_case(pattern.type, [pattern])):
            message = f"refutable pattern in a binding: `{case}` is not covered"
            advice = "use `if let`, or add `else { … }` for the values that do not match"
            report.error(pattern.span, message, "this does not match every value", advice)
        return
    scrutinee = node.scrutinee
    if case := missing_case(scrutinee.type, [arm.pattern for arm in node.arms if not arm.guard]):
        advice = f"add an arm for `{case}`" + ("" if case == "_" else ", or one for `_`")
        if any(arm.guard for arm in node.arms):
            advice += "; arms with a guard do not count"
        message = f"non-exhaustive patterns: `{case}` is not covered"
        report.error(scrutinee.span, message, f"this is of type `{scrutinee.type}`", advice)


def _compile(node: Matcher) -> Tree:
    if isinstance(node, typed.Let):
        return decide(node.pattern.type, [node.pattern], [False])
    patterns, guarded = [arm.pattern for arm in node.arms], [bool(arm.guard) for arm in node.arms]
    return decide(node.scrutinee.type, patterns, guarded)


def _remark(function: str, match: typed.Match, tree: Tree, ctx: Context) -> None:
    if not ctx.recorder or match.origin != "match":
        return
    order = in_order(tree.root)
    tests = sum(isinstance(decision, Switch | Compare) for decision in order)
    message = (
        f"{counted(len(match.arms), 'arm')} became a decision tree of {counted(tests, 'test')}"
    )
    if tree.is_split:
        message += "; one tree would be too large, so the arms are tried in groups"
    ctx.remark_row(function, None, message, match.span)
    reached = {decision.arm for decision in order if isinstance(decision, Leaf)}
    for index, arm in enumerate(match.arms):
        if index not in reached:
            message = f"arm {index + 1} makes no code: the arms above it match all that it does"
            ctx.remark_row(function, None, message, arm.span, "note")
