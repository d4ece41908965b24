; passes: mem2reg
; done: is on the frontier of
; done: its only store comes before every load
; declined: its address is passed to @keep
; call: @f(i32 4)

define void @keep(ptr %p) {
entry:
  ret void
}

define i32 @f(i32 %n) {
entry:
  %limit = alloca i32
  %sum = alloca i32
  %shared = alloca i32
  store i32 %n, ptr %limit
  call void @keep(ptr %shared)
  br label %loop
loop:
  %old = load i32, ptr %sum
  %new = add i32 %old, 3
  store i32 %new, ptr %sum
  %bound = load i32, ptr %limit
  %more = icmp slt i32 %new, %bound
  br i1 %more, label %loop, label %done
done:
  %result = load i32, ptr %sum
  ret i32 %result
}

; becomes:
define void @keep(ptr %p) {
entry:
  ret void
}

define i32 @f(i32 %n) {
entry:
  %shared = alloca i32
  call void @keep(ptr %shared)
  br label %loop
loop:
  %sum.19 = phi i32 [ 0, %entry ], [ %new, %loop ]
  %new = add i32 %sum.19, 3
  %more = icmp slt i32 %new, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}
