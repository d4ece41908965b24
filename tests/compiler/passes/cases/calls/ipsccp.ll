; passes: ipsccp
; done: %mode is 0 in every call that can run
; done: @pick returns nothing else
; call: @f(i32 3)
define internal i32 @pick(i32 %mode, i32 %x) {
entry:
  %is.fast = icmp eq i32 %mode, 0
  br i1 %is.fast, label %join, label %slow
slow:
  br label %join
join:
  %result = phi i32 [ 8, %entry ], [ %x, %slow ]
  ret i32 %result
}

define i32 @f(i32 %x) {
entry:
  %width = call i32 @pick(i32 0, i32 %x)
  %mode = and i32 %width, 1
  %again = call i32 @pick(i32 %mode, i32 %x)
  ret i32 %again
}

; becomes:
define internal i32 @pick(i32 %mode, i32 %x) {
entry:
  %is.fast = icmp eq i32 0, 0
  br i1 %is.fast, label %join, label %slow
slow:
  br label %join
join:
  %result = phi i32 [ 8, %entry ], [ %x, %slow ]
  ret i32 %result
}

define i32 @f(i32 %x) {
entry:
  %width = call i32 @pick(i32 0, i32 %x)
  %mode = and i32 8, 1
  %again = call i32 @pick(i32 %mode, i32 %x)
  ret i32 8
}
