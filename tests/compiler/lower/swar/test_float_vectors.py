"""Vectors and aggregates of floats compute on both targets what the interpreter does."""

import pytest

from tests.compiler.backend.support import PRINT, agrees_with_interpreter

LANES = ("1.5", "-0.0", "7.25", "-3.0", "1024.0", "0.5", "2.5", "-100.75")
# `V` is the vector, `T` its lane, `N` their number, and `F` its name in an intrinsic's.
BODY = """
  %a = load V, ptr @a
  %b = call V @twice(V %a)
  %c = fsub V %b, splat (T 1.0)
  %d = fdiv V %c, splat (T 3.0)
  %rest = frem V %d, splat (T 0.75)
  %floor = call V @llvm.floor.F(V %d)
  %least = call V @llvm.minnum.F(V %rest, V %floor)
  %less = fcmp olt V %a, %d
  %chosen = select <N x i1> %less, V %least, V %c
  %whole = call <N x i7> @llvm.fptosi.sat.vNi7.F(V %chosen)
  %back = uitofp <N x i7> %whole to V
  %words = fptosi V %d to <N x i32>
  %again = sitofp <N x i32> %words to V
  %index = load volatile i32, ptr @index
  %lane = extractelement V %again, i32 %index
  %first = insertelement V %back, T %lane, i32 0
  %moved = insertelement V %first, T 9.0, i32 %index
  %mixed = shufflevector V %moved, V %chosen, <N x i32> <SHUFFLE>
  %pair = insertvalue { i8, V } { i8 1, V zeroinitializer }, V %mixed, 1
  br label %loop
loop:
  %mask = phi <N x i1> [ %less, %0 ], [ %flipped, %loop ]
  %sum = phi { i8, V } [ %pair, %0 ], [ %next, %loop ]
  %go = phi i1 [ true, %0 ], [ false, %loop ]
  %old = extractvalue { i8, V } %sum, 1
  %negated = fneg V %old
  %new = select <N x i1> %mask, V %negated, V %d
  %flipped = fcmp uge V %new, %a
  %next = insertvalue { i8, V } %sum, V %new, 1
  br i1 %go, label %loop, label %done
done:
"""


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize(
    ("lane", "count"), [("float", 1), ("float", 2), ("float", 3), ("double", 2), ("double", 8)]
)
def test_operations_on_vectors(lane, count, target):
    bits = 32 if lane == "float" else 64
    shown = "".join(
        f"""%{name}.bits = bitcast V %{name} to i{bits * count}
        %{name}.wide = zext i{bits * count} %{name}.bits to i640
        call void @digest(i640 %{name}.wide)\n"""
        for name in ("chosen", "back", "again", "mixed", "old", "new", "copy")
    )
    source = f"""
@a = global V <{", ".join(f"T {number}" for number in LANES[:count])}>
@index = global i32 {count - 1}
declare V @llvm.floor.F(V)
declare V @llvm.minnum.F(V, V)
declare <N x i7> @llvm.fptosi.sat.vNi7.F(V)
define V @twice(V %x) {{
  %r = fadd V %x, %x
  ret V %r
}}
define void @digest(i640 %x) {{
  %rest = urem i640 %x, {2**61 - 1}
  %word = trunc i640 %rest to i64
  call void @show(i64 %word)
  ret void
}}
define i32 @main() {{{BODY}
  %bytes = bitcast V %new to <{bits * count // 4} x i4>
  %copy = bitcast <{bits * count // 4} x i4> %bytes to V
  store V %copy, ptr @a
{shown}  ret i32 0
}}"""
    shuffle = ", ".join(f"i32 {(3 * index + 1) % (2 * count)}" for index in range(count))
    words = {"SHUFFLE": shuffle, "V": "<N x T>", "F": f"vNf{bits}", "N": str(count), "T": lane}
    for word, text in words.items():
        source = source.replace(word, text)
    agrees_with_interpreter(PRINT + source, target=target)


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_a_float_made_of_an_integer_vector(target):
    source = """@v = global <16 x i4> splat (i4 4)
    define i32 @main() {
      %v = load <16 x i4>, ptr @v
      %x = bitcast <16 x i4> %v to double
      %y = fmul double %x, 3.0
      %w = bitcast double %y to <8 x i8>
      %sum = add <8 x i8> %w, %w
      %bits = bitcast <8 x i8> %sum to i64
      call void @show(i64 %bits)
      ret i32 0
    }"""
    agrees_with_interpreter(PRINT + source, target=target)
