; passes: cfg-clean
; done: no path from the entry reaches it
; done: only jumps there
; call: @f(i1 true)
; call: @f(i1 false)

define i32 @f(i1 %c) {
entry:
  switch i32 2, label %never [ i32 2, label %test ]
never:
  br label %join
orphan:
  %self = add i32 %self, 1
  br label %join
test:
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  br label %join
join:
  %x = phi i32 [ 0, %never ], [ %self, %orphan ], [ 1, %left ], [ 2, %right ]
  ret i32 %x
}

; becomes:
define i32 @f(i1 %c) {
entry:
  br i1 %c, label %join, label %right
right:
  br label %join
join:
  %x = phi i32 [ 2, %right ], [ 1, %entry ]
  ret i32 %x
}
