; stage: regalloc
; options: {"regalloc": "graph-coloring", "registers": 3}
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
  mv t1, a0
  addi t0, t1, 1
  sd t0, [spill0](sp)  # spill %a
  addi s1, t1, 2
  addi t0, t1, 3
  mul t0, t1, t0
  mul t1, t0, s1
  ld t0, [spill0](sp)  # reload %a
  mul t0, t1, t0
  mv a0, t0
  ret
