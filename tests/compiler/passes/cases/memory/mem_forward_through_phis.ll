; passes: mem-forward,dce
; done: each way here has read or written this address
; call: @smallest(i32 5)
@a = internal global [5 x i32] [i32 7, i32 9, i32 3, i32 8, i32 4]

define i32 @smallest(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %latch ]
  %best = phi i32 [ 0, %entry ], [ %chosen, %latch ]
  %here = getelementptr [5 x i32], ptr @a, i32 0, i32 %i
  %there = getelementptr [5 x i32], ptr @a, i32 0, i32 %best
  %value = load i32, ptr %here
  %least = load i32, ptr %there
  %smaller = icmp slt i32 %value, %least
  br i1 %smaller, label %better, label %latch
better:
  br label %latch
latch:
  %chosen = phi i32 [ %i, %better ], [ %best, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %chosen
}

; becomes:
@a = internal global [5 x i32] [i32 7, i32 9, i32 3, i32 8, i32 4]

define i32 @smallest(i32 %n) {
entry:
  %least.24 = load i32, ptr @a
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %latch ]
  %best = phi i32 [ 0, %entry ], [ %chosen, %latch ]
  %least.25 = phi i32 [ %least.22, %latch ], [ %least.24, %entry ]
  %here = getelementptr [5 x i32], ptr @a, i32 0, i32 %i
  %value = load i32, ptr %here
  %smaller = icmp slt i32 %value, %least.25
  br i1 %smaller, label %better, label %latch
better:
  br label %latch
latch:
  %chosen = phi i32 [ %i, %better ], [ %best, %loop ]
  %least.22 = phi i32 [ %least.25, %loop ], [ %value, %better ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %chosen
}
