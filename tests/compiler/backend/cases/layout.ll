; stage: layout
; options: {"opt": 0}
; remark: rarely runs
; call: @f(i64 0)
; call: @f(i64 4)
declare void @printlnInt(i32)
define void @warn() cold {
entry:
  call void @printlnInt(i32 7)
  ret void
}
define i64 @f(i64 %n) {
entry:
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %rare, label %rest
rare:
  call void @warn()
  br label %rest
rest:
  %next = add i64 %n, 1
  ret i64 %next
}
; becomes:
warn:
.L0.entry:
  addi sp, sp, -16
  sd ra, 0(sp)
  li a0, 7
  call printlnInt
  ld ra, 0(sp)
  addi sp, sp, 16
  ret

f:
.L1.entry:
  addi sp, sp, -16
  sd ra, 0(sp)
  mv a0, a0
  beqz a0, .L1.rare
  j .L1.rest
.L1.rest:
  addi a0, a0, 1
  mv a0, a0
  ld ra, 0(sp)
  addi sp, sp, 16
  ret
.L1.rare:
  sd a0, 8(sp)  # spill %n
  call warn
  ld a0, 8(sp)  # reload %n
  j .L1.rest
