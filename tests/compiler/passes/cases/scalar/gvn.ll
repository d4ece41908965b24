; passes: gvn
; done: every path here takes the branch to %then
; declined: which some paths here skip
; call: @f(i32 2, i32 3)
; call: @f(i32 3, i32 2)

define i32 @f(i32 %a, i32 %b) {
entry:
  %sum = add i32 %a, %b
  %less = icmp slt i32 %a, %b
  br i1 %less, label %then, label %else
then:
  %again = add i32 %b, %a
  %greater = icmp sge i32 %b, %a
  %product = mul i32 %a, %b
  %chosen = select i1 %greater, i32 %again, i32 %product
  ret i32 %chosen
else:
  %other = mul i32 %a, %b
  ret i32 %other
}

; becomes:
define i32 @f(i32 %a, i32 %b) {
entry:
  %sum = add i32 %a, %b
  %less = icmp slt i32 %a, %b
  br i1 %less, label %then, label %else
then:
  %product = mul i32 %a, %b
  ret i32 %sum
else:
  %other = mul i32 %a, %b
  ret i32 %other
}
