; passes: licm
; done: hoisted %square
; done: @total is kept in a register
; declined: it may fault, and the loop might not run it
; call: @f(i32 5, i32 0)
; call: @f(i32 5, i32 2)
@total = internal global i32 0

define i32 @f(i32 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %square = mul i32 %n, %n
  %safe = icmp ne i32 %d, 0
  br i1 %safe, label %divide, label %latch
divide:
  %share = sdiv i32 %square, %d
  %old = load i32, ptr @total
  %new = add i32 %old, %share
  store i32 %new, ptr @total
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = load i32, ptr @total
  ret i32 %result
}

; becomes:
@total = internal global i32 0

define i32 @f(i32 %n, i32 %d) {
entry:
  %square = mul i32 %n, %n
  %v24 = load i32, ptr @total
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %total.kept.29 = phi i32 [ %v24, %entry ], [ %total.kept.28, %latch ]
  %safe = icmp ne i32 %d, 0
  br i1 %safe, label %divide, label %latch
divide:
  %share = sdiv i32 %square, %d
  %new = add i32 %total.kept.29, %share
  br label %latch
latch:
  %total.kept.28 = phi i32 [ %total.kept.29, %loop ], [ %new, %divide ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %total.kept.28, ptr @total
  %result = load i32, ptr @total
  ret i32 %result
}
