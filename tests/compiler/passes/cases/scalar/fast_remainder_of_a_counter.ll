; passes: fast-remainder
; done: is now a counter that wraps around
; call: @f(i32 3)
; call: @f(i32 -4)
; call: @f(i32 -2147483648)

define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %turn = srem i32 %i, %n
  %scaled = mul i32 %i, 17
  %mixed = add i32 %scaled, 23
  %digit = srem i32 %mixed, 10
  %product = mul i32 %turn, %digit
  %total = add i32 %sum, %product
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 30
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

; becomes:
define i32 @f(i32 %n) {
entry:
  %v18 = ashr i32 %n, 31
  %v19 = xor i32 %n, %v18
  %v20 = sub i32 %v19, %v18
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %turn.21 = phi i32 [ 0, %entry ], [ %v24, %loop ]
  %digit.25 = phi i32 [ 3, %entry ], [ %v29, %loop ]
  %scaled = mul i32 %i, 17
  %mixed = add i32 %scaled, 23
  %product = mul i32 %turn.21, %digit.25
  %total = add i32 %sum, %product
  %next = add i32 %i, 1
  %v22 = add i32 %turn.21, 1
  %v23 = icmp ult i32 %v22, %v20
  %v24 = select i1 %v23, i32 %v22, i32 0
  %v26 = add i32 %digit.25, 7
  %v27 = sub i32 %v26, 10
  %v28 = icmp ult i32 %v26, 10
  %v29 = select i1 %v28, i32 %v26, i32 %v27
  %more = icmp slt i32 %next, 30
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
