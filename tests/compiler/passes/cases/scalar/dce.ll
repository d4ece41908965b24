; passes: dce
; done: only dead code uses it
; call: @f(i32 3)
@device = global i32 0

define i32 @f(i32 %n) {
entry:
  %seen = load volatile i32, ptr @device
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %idle = phi i32 [ 1, %entry ], [ %twice, %loop ]
  %twice = mul i32 %idle, 2
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; becomes:
@device = global i32 0

define i32 @f(i32 %n) {
entry:
  %seen = load volatile i32, ptr @device
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}
