; passes: mem-forward,dce
; done: each way here has read or written this address
; call: @sums(i32 4)
@a = internal global [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5]

define i32 @sums(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %here = getelementptr [5 x i32], ptr @a, i32 0, i32 %i
  %there = getelementptr [5 x i32], ptr @a, i32 0, i32 %next
  %left = load i32, ptr %here
  %right = load i32, ptr %there
  %sum = add i32 %left, %right
  store i32 %sum, ptr %there
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}

; becomes:
@a = internal global [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5]

define i32 @sums(i32 %n) {
entry:
  %left.18 = load i32, ptr @a
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %left.19 = phi i32 [ %sum, %loop ], [ %left.18, %entry ]
  %next = add i32 %i, 1
  %there = getelementptr [5 x i32], ptr @a, i32 0, i32 %next
  %right = load i32, ptr %there
  %sum = add i32 %left.19, %right
  store i32 %sum, ptr %there
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum
}
