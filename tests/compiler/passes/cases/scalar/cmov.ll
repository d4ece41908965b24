; passes: cmov
; done: one store now serves both ways
; done: goes to %scratch
; call: @f(i32 3, i32 8, i32 1)
; call: @f(i32 8, i32 3, i32 1)
; call: @guarded(ptr null, i32 1, i32 2)
; call: @guarded(ptr @cell, i32 2, i32 1)
@cell = global i32 40

define i32 @merge(i32 %a, i32 %b, i32 %i, ptr %out) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %left, label %right
left:
  store i32 %a, ptr %out
  %i.next = add i32 %i, 1
  br label %join
right:
  store i32 %b, ptr %out
  br label %join
join:
  %at = phi i32 [ %i.next, %left ], [ %i, %right ]
  ret i32 %at
}

define i32 @f(i32 %a, i32 %b, i32 %i) {
entry:
  %at = call i32 @merge(i32 %a, i32 %b, i32 %i, ptr @cell)
  %least = load i32, ptr @cell
  %both = mul i32 %at, %least
  ret i32 %both
}

define i32 @guarded(ptr %p, i32 %a, i32 %b) {
entry:
  %more = icmp sgt i32 %a, %b
  br i1 %more, label %read, label %join
read:
  %held = load i32, ptr %p
  br label %join
join:
  %value = phi i32 [ %held, %read ], [ 5, %entry ]
  ret i32 %value
}

; becomes:
@cell = global i32 40

define i32 @merge(i32 %a, i32 %b, i32 %i, ptr %out) {
entry:
  %less = icmp slt i32 %a, %b
  %i.next = add i32 %i, 1
  %v18 = select i1 %less, i32 %a, i32 %b
  store i32 %v18, ptr %out
  %v21 = zext i1 %less to i32
  %at.22 = add i32 %i, %v21
  ret i32 %at.22
}

define i32 @f(i32 %a, i32 %b, i32 %i) {
entry:
  %at = call i32 @merge(i32 %a, i32 %b, i32 %i, ptr @cell)
  %least = load i32, ptr @cell
  %both = mul i32 %at, %least
  ret i32 %both
}

define i32 @guarded(ptr %p, i32 %a, i32 %b) {
entry:
  %scratch = alloca i64
  %more = icmp sgt i32 %a, %b
  %v14 = select i1 %more, ptr %p, ptr %scratch
  %held = load i32, ptr %v14, align 1
  %value.15 = select i1 %more, i32 %held, i32 5
  ret i32 %value.15
}
