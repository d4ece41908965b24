"""Compiles and watches the programs of the collector's tests."""

from typing import get_args

import compiler
from compiler.execute.engines import execute
from compiler.execute.heap import HeapWatcher, heap_report
from compiler.support.options import Allocator, Options, RunOptions

STRESS = RunOptions(gc_stress=True)

# x86-64 has only LLVM's allocator.
CONFIGURATIONS = [
    *({"opt": opt, "regalloc": name} for opt in (0, 2) for name in get_args(Allocator)),
    *({"opt": opt, "target": "x86_64"} for opt in (0, 2)),
]
CORNERS = [{"opt": opt, "target": target} for opt in (0, 2) for target in ("riscv64", "x86_64")]


def named(configuration):
    return "-".join(map(str, configuration.values()))


def build(source, trace=False, **options):
    return compiler.compile(source, Options(verify=True, **options), trace=trace).check()


def printed(result):
    assert (result.outcome, result.exit_code) == ("exit", 0), result.message
    return result.stdout


def watch(compilation, options=STRESS, detailed=range(1, 200), stdin=b""):
    executable = compilation.executable()
    result = execute(executable, stdin, options, watcher=HeapWatcher(executable, detailed))
    printed(result)
    return heap_report(result)
