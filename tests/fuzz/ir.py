"""Any text must give a diagnostic, or a module whose printed form parses back to itself."""

from contextlib import suppress

from compiler import Options, compile
from compiler.frontend.llvm_ir import parse_ir
from compiler.frontend.llvm_ir.screening import check_limits
from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.ir.printer import print_ir
from compiler.support.diagnostics import SourceError
from compiler.support.limits import DEFAULT_LIMITS
from compiler.support.source import clean_source
from tests.fuzz.mutation import Mutator
from tests.fuzz.support import check_outcome, files, strings

_RARE = """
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
_OPERANDS = ["undef", "poison", "null", "zeroinitializer", "true", "1.5", "0x7FF8000000000000"]
_OPERANDS += ["splat (i32 ?)", "add (i32 ?, i32 ?)", "ptrtoint (ptr @main to i64)", "{}", "[]"]


def seeds():
    texts = files("examples/**/*.ll", "tests/**/*.ll", "../shared/cases/*/*.ll")
    modules = [part for text in texts for part in text.split("; becomes:")]
    for text in strings("tests/compiler/frontend/llvm_ir/*.py", "tests/compiler/llvm/*.py"):
        if "define " in text or text.startswith(("@", "declare ")):
            modules.append(text)
        elif text.lstrip().startswith(("%", "call ", "store ")):
            modules.append(f"define void @f(i32 %x, ptr %p) {{\n{text}\nret void\n}}")
    return [module for module in modules if len(module) < 5000] + [_RARE] * 10


def mutator(seeds):
    return Mutator(seeds, _OPERANDS)


def check(text):
    source = clean_source(text)
    with suppress(SourceError):
        check_limits(Cursor(source, DEFAULT_LIMITS))
    options = Options(opt=0, verify=True)
    result = compile(source, options, language="llvm", lower=False, trace=len(text) % 7 == 0)
    check_outcome(result, source)
    if result.ok and result.module:
        printed = print_ir(result.module)
        assert print_ir(parse_ir(printed)) == printed
