; stage: hoist
; remark: moved out of the loop
; call: @f(i64 7)
define i64 @f(i64 %n) {
entry:
  br label %loop
loop:
  %x = phi i64 [%n, %entry], [%next, %loop]
  %next = add i64 %x, 5000
  %again = icmp slt i64 %next, 90000
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}
; becomes:
f:
.L0.entry:
  mv %n, a0
  li %34, 5000
  li %36, 90000
  j .L0.loop
.L0.loop:
  phi %x, [%n, .L0.entry], [%next, .L0.loop]
  add %next, %x, %34
  blt %next, %36, .L0.loop
  j .L0.done
.L0.done:
  mv a0, %next
  ret
