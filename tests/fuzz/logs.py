"""Any text must give a diagnostic, or stages with distinct ids and sound edges."""

from contextlib import suppress

from compiler import compile
from compiler.frontend.dump.modules import is_whole
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.support.diagnostics import CannotRunError
from compiler.support.source import clean_source
from tests.compiler.llvm.logs.support import clang, opt
from tests.fuzz.mutation import Mutator
from tests.fuzz.support import check_listing, check_outcome, files, strings

_SMALL = "void f(int *a, int n) { while (n--) switch (a[n]) { case 1: a[0]++; case 5: a[n] = n; } }"


def seeds():
    machine = clang("-mllvm", "-print-changed=quiet", source=_SMALL)[1]
    runs = [
        ("-passes=sroa,loop-mssa(licm),gvn", "-print-after-all"),
        ("-passes=function(sroa,loop(indvars)),globalopt", "-print-before-all"),
        ("-passes=function(sroa,dce,simplifycfg),inline", "-print-changed"),
        ("-passes=sroa,loop(loop-deletion)", "-print-after-all", "-print-module-scope"),
    ]
    logs = [opt(*flags, source=_SMALL)[1] for flags in runs]
    logs += [machine[machine.index("*** IR Dump After X86 DAG") :], *files("examples/**/*.log")]
    small = [text for text in strings("tests/compiler/llvm/logs/*.py") if "*** IR" in text]
    return [log[:9000] for log in logs] * 3 + small


def mutator(seeds):
    return Mutator(seeds)


def check(text):
    compilation = compile(text, language="dump")
    check_outcome(compilation, clean_source(text))
    trace = compilation.trace
    for stage in trace.manifest.stages:
        for listing in trace.listings(stage.key):
            check_listing(listing)
        if is_whole(stage):
            with suppress(CannotRunError):
                restore_module(trace, stage.key)
