"""Has LLVM's children ready for a compilation in its pipeline that is still to come."""

from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import start_ahead
from compiler.llvm.processors import target_lines
from compiler.support.processor import baseline
from compiler.targets import TargetName

_SAMPLE = """
@total = dso_local global i32 0
declare dso_local i32 @next(ptr)

define internal i32 @scaled(i32 %x, i32 %by) {
  %product = mul nsw i32 %x, %by
  %part = sdiv i32 %product, 7
  ret i32 %part
}

define i32 @sum(ptr %values, i64 %count) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %later, %body ]
  %more = icmp slt i64 %i, %count
  %sum = load i32, ptr %slot
  br i1 %more, label %body, label %done
body:
  %at = getelementptr inbounds i32, ptr %values, i64 %i
  %value = call i32 @next(ptr %at)
  %term = call i32 @scaled(i32 %value, i32 %sum)
  %odd = trunc i64 %i to i1
  %new = select i1 %odd, i32 %term, i32 %value
  store i32 %new, ptr %slot
  %later = add nsw i64 %i, 1
  br label %test
done:
  store i32 %sum, ptr @total
  ret i32 %sum
}
"""


def expect_compilation(target: TargetName) -> None:
    """The caller must `dismiss` the children when it has compiled."""
    processor = baseline(target)
    kinds = (tasks.optimize, tasks.emit_assembly, tasks.emit_object)
    start_ahead(kind(target_lines(processor) + _SAMPLE, processor, 2, ()) for kind in kinds)
