; stage: regalloc
; options: {"regalloc": "spill-all"}
; remark: spills every value
; call: @f(i64 3, i64 5)
define i64 @f(i64 %a, i64 %b) {
entry:
  %sum = add i64 %a, %b
  ret i64 %sum
}
; becomes:
f:
.L0.entry:
  mv a0, a0
  sd a0, [spill0](sp)  # spill %a
  mv a1, a1
  sd a1, [spill1](sp)  # spill %b
  ld t0, [spill0](sp)  # reload %a
  ld t1, [spill1](sp)  # reload %b
  add t0, t0, t1
  sd t0, [spill0](sp)  # spill %sum
  ld a0, [spill0](sp)  # reload %sum
  mv a0, a0
  ret
