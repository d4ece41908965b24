"""Damaged logs, and what must hold of them: for a quick test, and for the fuzzer."""

import re
from contextlib import suppress

from compiler import compile
from compiler.frontend.dump.modules import is_whole
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.support.diagnostics import CannotRunError
from tests.compiler.llvm.logs.support import clang, opt
from tests.support import ROOT

_SMALL = "void f(int *a, int n) { while (n--) switch (a[n]) { case 1: a[0]++; case 5: a[n] = n; } }"
_PIECES = re.compile(r"\s+|[\w.]+|.", re.DOTALL)


def seeds():
    machine = clang("-mllvm", "-print-changed=quiet", source=_SMALL)[1]
    return [
        (ROOT / "examples" / "own-passes.log").read_text(),
        opt("-passes=sroa,loop-mssa(licm),gvn", "-print-after-all", source=_SMALL)[1],
        opt("-passes=function(sroa,loop(indvars)),globalopt", "-print-before-all", source=_SMALL)[
            1
        ],
        machine[machine.index("*** IR Dump After X86 DAG") :][:9000],
    ]


def damaged(text, rng):
    for _ in range(rng.randint(1, 4)):
        pieces = (text.splitlines(True) if rng.random() < 0.4 else _PIECES.findall(text)) or [""]
        at, start = (rng.randrange(len(pieces)) for _ in range(2))
        copied = pieces[start : start + rng.choice([0, 1, 1, 5])]
        pieces[at : at + rng.choice([0, 1, 1, 5])] = copied
        text = "".join(pieces)
    return text


def check_log(log):
    compilation = compile(log, language="dump")
    assert not compilation.failure
    trace = compilation.trace
    for stage in trace.manifest.stages:
        for listing in trace.listings(stage.key):
            ids = [each.id for each in (*listing.params, *listing.blocks, *listing.rows())]
            assert len(ids) == len(set(ids))
            blocks = {block.id for block in listing.blocks}
            assert all(edge.target in blocks for block in listing.blocks for edge in block.edges)
        if is_whole(stage):
            with suppress(CannotRunError):
                restore_module(trace, stage.key)
