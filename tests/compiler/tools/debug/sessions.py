"""Programs under the debugger, for its tests."""

from contextlib import contextmanager
from functools import cache

import compiler
from compiler.execute.supervisor import Transcript
from compiler.support.limits import DEFAULT_LIMITS
from compiler.support.options import Options
from compiler.tools.debug.debugger import Debugger
from compiler.tools.debug.ir_run import IrRun
from compiler.tools.debug.machine_run import MachineRun
from compiler.tools.debug.states import Question

FIBONACCI = """\
fn fib(n: i32) -> i32 {
    if n < 2 { return n; }
    let a = fib(n - 1);
    let b = fib(n - 2);
    a + b
}
fn main() {
    let mut total = 0;
    let mut n = getInt();
    while n > 0 {
        total += fib(n);
        printlnInt(total);
        n -= 4;
    }
}
"""


@cache
def compiled(source, language=None, **options):
    return compiler.compile(
        source, Options(**options), language=language, llvm_passes=False
    ).check()


@contextmanager
def debugging(source, stdin="", limits=DEFAULT_LIMITS, **options):
    """Gives a function from a stage and a question's other fields to the answer."""
    compilation = compiled(source, **options)
    with Debugger(source, compilation.trace, compilation.executable, limits) as debugger:
        yield lambda stage, **fields: debugger.ask(Question(stage=stage, stdin=stdin, **fields))


def recorded(source, stage, stdin="", **options):
    """A run in this process."""
    compilation = compiled(source, **options)
    if stage == "asm":
        run = MachineRun(compilation.trace, stage, compilation.executable())
    else:
        run = IrRun(compilation.trace, stage)
    run.load(Transcript(stdin.encode(), DEFAULT_LIMITS))
    run.recording.record()
    return run


def path_of(run):
    """The site and depth of every step."""
    tapes = map(run.recording.tape, range(len(run.recording.summaries)))
    return [(run.sites[site], depth) for tape in tapes for site, depth in zip(*tape, strict=True)]
