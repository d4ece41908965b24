"""Fuzzes the IR parser: `python -m tests.fuzz.ir_parser -max_total_time=600`.

Any text must give a diagnostic, or a module whose printed form parses back to itself.
"""

import random
import re
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["compiler.frontend.llvm_ir", "compiler.ir"]):
    from compiler.frontend.llvm_ir import parse_ir
    from compiler.frontend.llvm_ir.screening import check_limits
    from compiler.ir.printer import print_ir
    from compiler.support.diagnostics import SourceError
from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.support.limits import DEFAULT_LIMITS
from compiler.support.source import clean_source
from tests.compiler.frontend.llvm_ir.test_parser import EVERYTHING

SEED = (
    EVERYTHING
    + """
target datalayout = "e-p:64:64-i64:64"
%0 = type { i32, %0*, i32 (i8*, ...)* }
@r = private constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64),
  i64 ptrtoint (ptr @r to i64)) to i32)]
define void @g(%0* %0, <2 x ptr> %v) #0 personality ptr @f !dbg !1 {
  %2 = load i32* bitcast (ptr @lanes to i32*), !tbaa !1
  %3 = extractelement <2 x ptr> %v, i32 1
  %4 = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 1, i8 undef) [ "a"(i8 0) ]
  call void @llvm.memset.p0i8.i64(i8* %3, i8 0, i64 8, i1 false)
  %5 = call ptr @llvm.load.relative.i64(ptr @r, i64 0)
  call void asm sideeffect "", "r"(i32 %2)
  %two = call { i32, ptr } asm "", "=r,=*m,={rax},0,{rax},~{memory}"(ptr %3, i32 s0x7, ptr %3)
  %at = call i8 @llvm.experimental.cttz.elts.i8.v2i1(<2 x i1> splat (i1 true), i1 false) /* c */
  %6 = freeze i32 %2
  %7 = select i1 true, i32 %6, i32 ptrtoint (ptr @g to i32)
  unreachable
}
attributes #0 = { noinline optnone "target-cpu"="x" }
!1 = !{!"a"}
"""
)
PIECES = re.compile(r'\s+|[%@!#]?[\w.]+|"[^"\n]*"|.', re.DOTALL)
VOCABULARY = PIECES.findall(SEED)


def mutate(data, max_size, seed):
    """Mostly by whole tokens, since changed bytes seldom get past the first line."""
    rng = random.Random(seed)
    if rng.random() < 0.15:
        return atheris.Mutate(data, max_size)
    fresh = len(data) < 200 or rng.random() < 0.2
    pieces = PIECES.findall(SEED if fresh else data.decode(errors="replace"))
    for _ in range(rng.randint(1, 2)):
        at, start = rng.randrange(len(pieces) + 1), rng.randrange(len(VOCABULARY))
        pieces[at : at + rng.choice([0, 1, 1, 5])] = VOCABULARY[
            start : start + rng.choice([0, 1, 1, 5])
        ]
    return "".join(pieces).encode()[:max_size]


def check(data):
    source = clean_source(data)
    with suppress(SourceError):
        check_limits(Cursor(source, DEFAULT_LIMITS))
    try:
        text = print_ir(parse_ir(source))
    except SourceError as error:
        assert all(diagnostic.render(source, "f.ll") for diagnostic in error.diagnostics)
    else:
        assert print_ir(parse_ir(text)) == text


if __name__ == "__main__":
    parse_ir(SEED)  # mutations of a text that is refused would reach little
    sys.setrecursionlimit(30_000)  # as `compile` does, for what is nested up to the limit
    atheris.Setup([*sys.argv, "-len_control=0"], check, custom_mutator=mutate)
    atheris.Fuzz()
