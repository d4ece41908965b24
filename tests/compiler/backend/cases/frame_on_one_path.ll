; stage: frame
; remark: the prologue moved here
; call: @f(i64 0)
; call: @f(i64 4)
declare void @printlnInt(i32)
define i64 @f(i64 %n) {
entry:
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %quick, label %slow
quick:
  ret i64 1
slow:
  call void @printlnInt(i32 7)
  ret i64 %n
}
; becomes:
f:
.L0.entry:
  mv a0, a0
  beqz a0, .L0.quick
  j .L0.slow
.L0.quick:
  li a0, 1
  ret
.L0.slow:
  addi sp, sp, -16
  sd ra, 0(sp)
  sd a0, 8(sp)  # spill %n'kept
  li a0, 7
  call printlnInt
  ld a0, 8(sp)  # reload %n'kept
  mv a0, a0
  ld ra, 0(sp)
  addi sp, sp, 16
  ret
