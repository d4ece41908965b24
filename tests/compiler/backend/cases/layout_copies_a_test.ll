; stage: layout
; remark: replaced by a copy of the short block
; call: @f(i64 7)
define i64 @f(i64 %n) {
entry:
  br label %test
test:
  %x = phi i64 [%n, %entry], [%half, %body]
  %odd = and i64 %x, 1
  %again = icmp ne i64 %odd, 0
  br i1 %again, label %body, label %done
body:
  %half = lshr i64 %x, 1
  br label %test
done:
  ret i64 %x
}
; becomes:
f:
.L0.entry:
  mv a0, a0
  andi t0, a0, 1
  bnez t0, .L0.body
  j .L0.done
.L0.body:
  srli a0, a0, 1
  j .L0.test
.L0.test:
  andi t0, a0, 1
  bnez t0, .L0.body
  j .L0.done
.L0.done:
  mv a0, a0
  ret
