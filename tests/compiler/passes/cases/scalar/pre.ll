; passes: pre
; done: %late is
; call: @f(i32 6, i32 7, i1 true)
; call: @f(i32 6, i32 7, i1 false)
define i32 @f(i32 %a, i32 %b, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %early = mul i32 %a, %b
  br label %join
join:
  %x = phi i32 [ %early, %then ], [ 0, %entry ]
  %late = mul i32 %a, %b
  %sum = add i32 %x, %late
  ret i32 %sum
}

; becomes:
define i32 @f(i32 %a, i32 %b, i1 %c) {
entry:
  br i1 %c, label %then, label %edge
edge:
  %late.16 = mul i32 %a, %b
  br label %join
then:
  %early = mul i32 %a, %b
  br label %join
join:
  %x = phi i32 [ %early, %then ], [ 0, %edge ]
  %late.17 = phi i32 [ %early, %then ], [ %late.16, %edge ]
  %sum = add i32 %x, %late.17
  ret i32 %sum
}
