; stage: frame
; remark: the frame takes 16 bytes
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
  addi sp, sp, -16
  sd ra, 0(sp)
  mv a0, a0
  mv a1, a1
  add t0, a0, a1
  sd t0, 8(sp)  # spill %sum
  li a0, 7
  call printlnInt
  ld t0, 8(sp)  # reload %sum
  add a0, t0, t0
  mv a0, a0
  ld ra, 0(sp)
  addi sp, sp, 16
  ret
