; stage: peephole.2
; remark: jump-to-next
; call: @f(i64 3, i64 5)
; call: @f(i64 9, i64 2)
define i64 @f(i64 %a, i64 %b) {
entry:
  %less = icmp slt i64 %a, %b
  br i1 %less, label %then, label %else
then:
  %scaled = mul i64 %a, 8
  ret i64 %scaled
else:
  ret i64 %b
}
; becomes:
f:
.L0.entry:
  bge a0, a1, .L0.else
.L0.then:
  slli a0, a0, 3
  ret
.L0.else:
  mv a0, a1
  ret
