; stage: shrink-wrap
; remark: survive calls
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
  mv %n, a0
  beqz %n, .L0.quick
  j .L0.slow
.L0.quick:
  li a0, 1
  ret
.L0.slow:
  mv %n'kept, %n
  li a0, 7
  call printlnInt
  mv a0, %n'kept
  ret
