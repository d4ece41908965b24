; stage: regalloc
; options: {"regalloc": "linear-scan"}
; call: @f(i64 3, i64 5)
define i64 @f(i64 %a, i64 %b) {
entry:
  %sum = add i64 %a, %b
  %product = mul i64 %sum, %a
  ret i64 %product
}
; becomes:
f:
.L0.entry:
  mv a0, a0
  mv a1, a1
  add t0, a0, a1
  mul a0, t0, a0
  mv a0, a0
  ret
