"""The semantic passes, in order. Each goes on past errors, so that one run reports them all."""

from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.bodies import check_bodies
from compiler.frontend.rx.semantics.collect import collect
from compiler.frontend.rx.semantics.constants import evaluate, evaluate_constants
from compiler.frontend.rx.semantics.program import Program
from compiler.frontend.rx.semantics.records import check_records
from compiler.frontend.rx.semantics.resolve import resolve_items
from compiler.frontend.rx.tree import Item
from compiler.support.limits import Limits


def analyze(items: list[Item], report: Report, limits: Limits, dialect: bool) -> Program:
    program = Program(report, limits, dialect, evaluate)
    collect(program, items, program.root)
    resolve_items(program)
    check_records(program)
    evaluate_constants(program)
    check_bodies(program)
    report.stop_on_errors()
    return program
