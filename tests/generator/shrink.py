"""Makes a failing program and its configuration as small as they get while they still fail."""

import re
import time

from msgspec.structs import fields, replace

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.desugar import desugar
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.analyze import analyze
from compiler.frontend.rx.syntax.lexer import tokenize
from compiler.frontend.rx.syntax.outline import owners_of
from compiler.frontend.rx.syntax.parser import Parser
from compiler.frontend.rx.types import BOOL, Int
from compiler.pipeline import LEVELS
from compiler.support.limits import Limits
from compiler.support.options import Options
from tests.generator.trials import discrepancy, reference

_QUICK = Limits(run_seconds=3)
_LOOP_STEP = re.compile(r"i\d+ [-+*]= \d+;|depth.*|if \((depth|!\(\w*.*i\d).*", re.DOTALL)


def _parsed(source, report):
    tokens = tokenize(source, report)
    return Parser(tokens, owners_of(tokens), report, _QUICK.nesting, False).program()


def _types_by_span(source):
    """The innermost node at a span is what was written there, before any coercion."""
    report = Report(None)
    program = analyze(desugar(_parsed(source, report), report), report, _QUICK, False)
    bodies = [function.body for function in (*program.functions, *program.closures)]
    nodes = (node for body in bodies for node in typed.walk(body))
    return {node.span: node.type for node in nodes if isinstance(node, typed.Expr)}


def _edits(source):
    """Each smaller text that one change gives, the largest cuts first."""
    starts = [0, 0, *(match.end() for match in re.finditer("\n", source))]

    def extent(node):
        line, column, end_line, end_column = node.span
        return starts[line] + column - 1, starts[end_line] + end_column - 1

    def text(node):
        return source[slice(*extent(node))]

    edits, types = set(), _types_by_span(source)
    for node in (node for item in _parsed(source, Report(None)) for node in tree.walk(item)):
        for new in _simpler(node, text, types):
            if len(new) < len(text(node)) and not _LOOP_STEP.fullmatch(text(node)):
                edits.add((*extent(node), new))
    return sorted(edits, key=lambda edit: (edit[0] + len(edit[2]) - edit[1], edit))


def _simpler(node, text, types):
    if isinstance(node, tree.Let | tree.Statement | tree.Item):
        yield ""
    if isinstance(node, tree.If | tree.While):
        yield from (text(arm.body) for arm in getattr(node, "arms", [node]))
    if isinstance(node, tree.Block):
        if len(node.statements) > 1 and not node.tail:
            half = len(node.statements) // 2
            yield "{\n" + "\n".join(map(text, node.statements[:half])) + "\n}"
    elif isinstance(node, tree.Expr) and (type_ := types.get(node.span)):
        yield from ("1", "0") if isinstance(type_, Int) else ()
        yield from ("true", "false") if type_ is BOOL else ()
        for child in tree.children(node):
            if isinstance(child, tree.Expr) and types.get(child.span) is type_:
                yield text(child)
    if isinstance(node, tree.If | tree.While):
        yield ""


def shrink_source(source, fails, seconds=90):
    """Edits go in rounds. After one is taken the others move with the text, or lapse inside it."""
    deadline, before = time.process_time() + seconds, None
    while source != before and time.process_time() < deadline:
        before, edits = source, _edits(source)
        while edits and time.process_time() < deadline:
            start, end, new = edits.pop(0)
            candidate = source[:start] + new + source[end:]
            if fails(candidate):
                source, shift = candidate, len(new) - (end - start)
                edits = [
                    (a, b, text) if b <= start else (a + shift, b + shift, text)
                    for a, b, text in edits
                    if b <= start or a >= end
                ]
    return "".join(line for line in source.splitlines(keepends=True) if line.strip())


def _shrink_setup(setup, fails):
    options = setup.options
    if options.passes is None:
        setup = replace(setup, options=replace(options, opt=2, passes=LEVELS[options.opt]))
    interpreted = replace(setup, run=replace(setup.run, engine="interp"))
    setup = interpreted if fails(interpreted) else setup

    def attempt(**changes):
        simpler = replace(setup, options=replace(setup.options, **changes))
        return simpler if simpler != setup and fails(simpler) else setup

    setup = attempt(passes=())
    for index in reversed(range(len(setup.options.passes))):
        setup = attempt(passes=setup.options.passes[:index] + setup.options.passes[index + 1 :])
    for field in fields(Options):
        if field.name not in ("passes", "verify"):
            setup = attempt(**{field.name: field.default})
    return setup


def shrink(source, setup, kind):
    def fails(source, setup):
        try:
            expected = reference(source, _QUICK)
        except Exception:  # the edit broke the program
            return False
        is_defined = expected.outcome == "exit" or expected.stderr.startswith("fault: line")
        if not is_defined or (expected.outcome == "fault" and setup.options.unchecked):
            return False
        found = discrepancy(source, setup, expected, _QUICK)
        return found is not None and found[0] == kind

    setup = _shrink_setup(setup, lambda candidate: fails(source, candidate))
    source = shrink_source(source, lambda candidate: fails(candidate, setup))
    return source, _shrink_setup(setup, lambda candidate: fails(source, candidate))
