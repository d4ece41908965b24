; stage: gc-stackmaps
; remark: safepoint: no roots
; remark: safepoint: %kept in 16(sp)
; call: @f(i64 6)
declare ptr @rx.alloc(ptr, i64)
define i64 @f(i64 %n) {
entry:
  %kept = call ptr @rx.alloc(ptr null, i64 8)
  store i64 %n, ptr %kept
  %other = call ptr @rx.alloc(ptr null, i64 16)
  %value = load i64, ptr %kept
  ret i64 %value
}
; becomes:
f:
.L0.entry:
  addi sp, sp, -32
  sd ra, 0(sp)
  sd a0, 8(sp)  # spill %n
  li a0, 0
  li a1, 8
  call rx.alloc  # safepoint: no roots
  sd a0, 16(sp)  # spill %kept
  ld t0, 8(sp)  # reload %n
  sd t0, 0(a0)
  li a0, 0
  li a1, 16
  call rx.alloc  # safepoint: %kept in 16(sp)
  ld t0, 16(sp)  # reload %kept
  ld a0, 0(t0)
  lui t0, %hi(rx.gc.pending)
  lw t0, %lo(rx.gc.pending)(t0)
  bnez t0, .L0.gc.poll
.L0.gc.resume:
  ld ra, 0(sp)
  addi sp, sp, 32
  ret
.L0.gc.poll:
  sd a0, 8(sp)  # spill %value
  call rx.gc.poll  # safepoint: no roots
  ld a0, 8(sp)  # reload %value
  ld ra, 0(sp)
  addi sp, sp, 32
  ret
