; stage: asm
; call: @f(i64 1)
@count = global i64 5
define i64 @f(i64 %n) {
entry:
  %old = load i64, ptr @count
  %new = add i64 %old, 100000
  ret i64 %new
}
; becomes:
  .attribute arch, "rv64imafd"
  .ident "phiscope"
  .section .data
  .globl count
  .balign 8
count:
  .dword 5
  .text
  .option norelax

  .globl f
f:
.L0.entry:
  lui t0, %hi(count)
  ld t0, %lo(count)(t0)
  lui t1, 0x18
  addiw t1, t1, 1696
  add a0, t0, t1
  ret
