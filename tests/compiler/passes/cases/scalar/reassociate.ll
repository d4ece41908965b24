; passes: reassociate
; done: operands that the loop does not change come together
; done: its constants come together
; call: @f(i32 100, i32 20)
define i32 @f(i32 %base, i32 %offset) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %partial = add i32 %i, %base
  %index = add i32 %partial, %offset
  %next = add i32 %i, 1
  %more = icmp slt i32 %index, 130
  br i1 %more, label %loop, label %done
done:
  %triple = mul i32 %index, 3
  %scaled = mul i32 %triple, %base
  %result = mul i32 %scaled, 5
  ret i32 %result
}

; becomes:
define i32 @f(i32 %base, i32 %offset) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v17 = add i32 %offset, %base
  %v18 = add i32 %i, %v17
  %next = add i32 %i, 1
  %more = icmp slt i32 %v18, 130
  br i1 %more, label %loop, label %done
done:
  %v19 = mul i32 %base, %v18
  %v21 = mul i32 %v19, 15
  ret i32 %v21
}
