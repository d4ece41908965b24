; stage: regalloc
; options: {"regalloc": "linear-scan"}
; call: @f(i64 3, i64 5)
declare void @printlnInt(i32)
define i64 @f(i64 %a, i64 %b) {
entry:
  %sum = add i64 %a, %b
  call void @printlnInt(i32 7)
  %twice = add i64 %sum, %sum
  ret i64 %twice
}
; becomes:
f:
.L0.entry:
  mv a0, a0
  mv a1, a1
  add t0, a0, a1
  sd t0, [spill0](sp)  # spill %sum
  li a0, 7
  call printlnInt
  ld t0, [spill0](sp)  # reload %sum
  add a0, t0, t0
  mv a0, a0
  ret
