; stage: spill-cleanup
; options: {"regalloc": "spill-all"}
; remark: a move is quicker than a load
; remark: dead before anything reads it
; call: @f(i64 3, i64 5)
define i64 @f(i64 %a, i64 %b) {
entry:
  %sum = add i64 %a, %b
  ret i64 %sum
}
; becomes:
f:
.L0.entry:
  mv a0, a0
  mv a1, a1
  mv t0, a0  # reload %a
  mv t1, a1  # reload %b
  add t0, t0, t1
  mv a0, t0  # reload %sum
  mv a0, a0
  ret
