; passes: unswitch
; done: there is now a loop for each answer
; done: the exit to %fault is tested before the loop
; call: @f(i1 true, i32 1)
; call: @f(i1 false, i32 1)
; call: @f(i1 false, i32 8)
define i32 @f(i1 %negate, i32 %row) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %inside = icmp ult i32 %row, 8
  br i1 %inside, label %body, label %fault
body:
  br i1 %negate, label %minus, label %latch
minus:
  br label %latch
latch:
  %step = phi i32 [ -1, %minus ], [ 1, %body ]
  %next = add i32 %i, %step
  %square = mul i32 %next, %next
  %more = icmp ult i32 %square, 50
  br i1 %more, label %loop, label %done
fault:
  ret i32 0
done:
  ret i32 %next
}

; becomes:
define i32 @f(i1 %negate, i32 %row) {
entry:
  %inside.24 = icmp ult i32 %row, 8
  br i1 %inside.24, label %entry.23, label %fault
entry.23:
  br i1 %negate, label %loop.26, label %loop
loop.26:
  %i.30 = phi i32 [ %next.36, %latch.29 ], [ 0, %entry.23 ]
  %inside.31 = icmp ult i32 %row, 8
  br label %body.27
body.27:
  br label %minus.28
minus.28:
  br label %latch.29
latch.29:
  %step.35 = phi i32 [ -1, %minus.28 ]
  %next.36 = add i32 %i.30, %step.35
  %square.37 = mul i32 %next.36, %next.36
  %more.38 = icmp ult i32 %square.37, 50
  br i1 %more.38, label %loop.26, label %done
loop:
  %i = phi i32 [ 0, %entry.23 ], [ %next, %latch ]
  %inside = icmp ult i32 %row, 8
  br label %body
body:
  br label %latch
latch:
  %step = phi i32 [ 1, %body ]
  %next = add i32 %i, %step
  %square = mul i32 %next, %next
  %more = icmp ult i32 %square, 50
  br i1 %more, label %loop, label %done
fault:
  ret i32 0
done:
  %next.41 = phi i32 [ %next, %latch ], [ %next.36, %latch.29 ]
  ret i32 %next.41
}
