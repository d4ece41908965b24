; passes: sccp
; done: %x is 1 on every path that can run
; declined: %i varies
; call: @f(i32 3)

define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %latch ]
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %odd = icmp ne i32 %x, 1
  br i1 %odd, label %change, label %latch
change:
  br label %latch
latch:
  %y = phi i32 [ %x, %loop ], [ 2, %change ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

; becomes:
define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 1
}
