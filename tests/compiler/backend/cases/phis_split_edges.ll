; stage: phi-elim
; options: {"phi": "split-edges"}
; remark: split the edge
; remark: a temporary breaks the cycle
; call: @f(i64 3, i64 5)
; call: @f(i64 9, i64 2)
define i64 @f(i64 %x, i64 %y) {
entry:
  br label %loop
loop:
  %a = phi i64 [%x, %entry], [%b, %loop]
  %b = phi i64 [%y, %entry], [%a, %loop]
  %again = icmp slt i64 %a, %b
  br i1 %again, label %loop, label %done
done:
  ret i64 %a
}
; becomes:
f:
.L0.entry:
  mv %x, a0
  mv %y, a1
  mv %a, %x
  mv %b, %y
  j .L0.loop
.L0.loop:
  blt %a, %b, .L0.edge.27
  j .L0.done
.L0.edge.27:
  mv %b'old37, %b
  mv %b, %a
  mv %a, %b'old37
  j .L0.loop
.L0.done:
  mv a0, %a
  ret
