; passes: inline,cfg-clean
; done: inlined @clamp: cost 1, threshold
; declined: it is marked noinline
; declined: it is recursive
; call: @f(i32 -4)
; call: @f(i32 4)

define internal i32 @clamp(i32 %x) {
entry:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %low, label %fine
low:
  ret i32 0
fine:
  ret i32 %x
}

define internal void @scribble(ptr byval(i32) %own) {
entry:
  store i32 99, ptr %own
  ret void
}

define internal i32 @kept(i32 %x) noinline {
entry:
  ret i32 %x
}

define internal i32 @endless(i32 %x) {
entry:
  %y = call i32 @endless(i32 %x)
  ret i32 %y
}

define i32 @g(i32 %x) {
entry:
  %y = call i32 @endless(i32 %x)
  ret i32 %y
}

define i32 @f(i32 %x) {
entry:
  %slot = alloca i32
  %a = call i32 @clamp(i32 %x)
  store i32 %a, ptr %slot
  call void @scribble(ptr byval(i32) %slot)
  %b = load i32, ptr %slot
  %c = call i32 @kept(i32 %b)
  ret i32 %c
}

; becomes:
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal i32 @kept(i32 %x) noinline {
entry:
  ret i32 %x
}

define internal i32 @endless(i32 %x) {
entry:
  %y = call i32 @endless(i32 %x)
  ret i32 %y
}

define i32 @g(i32 %x) {
entry:
  %y = call i32 @endless(i32 %x)
  ret i32 %y
}

define i32 @f(i32 %x) {
entry:
  %own = alloca i32
  %slot = alloca i32
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %clamp.done, label %fine
fine:
  br label %clamp.done
clamp.done:
  %a.22 = phi i32 [ %x, %fine ], [ 0, %entry ]
  store i32 %a.22, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %own, ptr %slot, i64 4, i1 false)
  store i32 99, ptr %own
  %b = load i32, ptr %slot
  %c = call i32 @kept(i32 %b)
  ret i32 %c
}
