; stage: peephole
; remark: fuse-comparison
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
  mv %a, a0
  mv %b, a1
  blt %a, %b, .L0.then
  j .L0.else
.L0.then:
  slli %scaled, %a, 3
  mv a0, %scaled
  ret
.L0.else:
  mv a0, %b
  ret
