from functools import cache
from pathlib import Path
from unittest.mock import patch

import compiler
from compiler.llvm.dumps import dump_flags
from compiler.support.options import Options

CASES = Path(__file__).with_name("cases")


@cache
def case(name):
    return (CASES / name).read_text()


def by_llvm(source, *, language=None, passes=False, trace=True, **options):
    chosen = Options(**{"lane": "llvm", "target": "x86_64", **options})
    return compiler.compile(source, chosen, language=language, llvm_passes=passes, trace=trace)


def few_stages():
    """For a test of the first or last stage: printing the others is most of a level's time."""
    return patch.multiple(dump_flags, _LARGE_ROWS=0, _HUGE_ROWS=0)


def final_ir(compilation):
    return compilation.trace.text(compilation.check().trace.manifest.portable_stages[-1].key)


def remarks(compilation, function=None):
    """Each with its stage."""
    trace = compilation.check().trace
    return [(s, r) for s in trace.manifest.stages for r in trace.remarks(s.key, function)]
