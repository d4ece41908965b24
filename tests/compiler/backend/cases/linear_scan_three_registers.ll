; stage: regalloc
; options: {"regalloc": "linear-scan", "registers": 3}
; remark: is spilled to spill0
; call: @f(i64 5)
define i64 @f(i64 %n) {
entry:
  %a = add i64 %n, 1
  %b = add i64 %n, 2
  %c = add i64 %n, 3
  %d = mul i64 %n, %c
  %e = mul i64 %d, %b
  %all = mul i64 %e, %a
  ret i64 %all
}
; becomes:
f:
.L0.entry:
  mv t0, a0
  addi t1, t0, 1
  addi s1, t0, 2
  sd s1, [spill0](sp)  # spill %b
  addi s1, t0, 3
  mul t0, t0, s1
  ld s1, [spill0](sp)  # reload %b
  mul t0, t0, s1
  mul t0, t0, t1
  mv a0, t0
  ret
