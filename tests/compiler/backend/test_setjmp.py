"""What a function held when it called `setjmp` is still there after a `longjmp`."""

import subprocess

import pytest

from tests.compiler.backend.support import ALLOCATORS, build, opcodes, run_tool
from tests.support import needs

# In the loop, `%kept` and `%half` are dead as far as the graph of blocks shows. So
# the values after them could take their slots, and the loop's phis could be coalesced with them.
LATER = range(14)
SOURCE = f"""
@buffer = global [64 x i64] zeroinitializer
@cell = global i64 20
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare i32 @getpid()
define i32 @main() {{
entry:
  %kept = load volatile i64, ptr @cell
  %half = sitofp i64 %kept to double
  %again = call i32 @_setjmp(ptr @buffer)
  %second = icmp ne i32 %again, 0
  br i1 %second, label %back, label %loop
back:
  %other = fptosi double %half to i64
  %sum = add i64 %kept, %other
  %status = trunc i64 %sum to i32
  br label %end
loop:
  %n = phi i64 [ %kept, %entry ], [ %n.next, %loop ]
  %x = phi double [ %half, %entry ], [ %x.next, %loop ]
  {"".join(f"%i{k} = add i64 %n, {k}  %d{k} = fadd double %x, {k}.0{chr(10)}" for k in LATER)}
  call i32 @getpid()
  {"".join(f"store i64 %i{k}, ptr @cell  store double %d{k}, ptr @cell{chr(10)}" for k in LATER)}
  %n.next = add i64 %n, 1
  %x.next = fadd double %x, 1.0
  %more = icmp ult i64 %n.next, 30
  br i1 %more, label %loop, label %leave
leave:
  call void @longjmp(ptr @buffer, i32 1)
  br label %end
end:
  %result = phi i32 [ %status, %back ], [ 1, %leave ]
  call i32 @getpid()
  ret i32 %result
}}"""


@needs("riscv64-linux-gnu-gcc", "qemu-riscv64")
@pytest.mark.parametrize("registers", [3, None])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_values_survive_a_second_return(allocator, registers, tmp_path):
    for phi in ("copies", "split-edges"):
        compilation = build(SOURCE, regalloc=allocator, registers=registers, phi=phi)
        (tmp_path / "main.s").write_text(compilation.trace.text("asm"))
        run_tool("riscv64-linux-gnu-gcc", "-static", tmp_path / "main.s", "-o", tmp_path / "main")
        assert subprocess.run(["qemu-riscv64", tmp_path / "main"], timeout=60).returncode == 40


def test_no_tail_call_frees_the_frame():
    source = """declare i32 @_setjmp(ptr) returns_twice
    declare void @work()
    define void @f(ptr %buffer) {
      call i32 @_setjmp(ptr %buffer)
      call void @work()
      ret void
    }"""
    assert opcodes(build(source), "f")[-1] == "ret"
    assert (
        opcodes(build(source.replace("_setjmp", "g").replace("returns_twice", "")), "f")[-1]
        == "jump"
    )
