; stage: regalloc
; options: {"regalloc": "graph-coloring"}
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
  mv a0, a0
  mv a1, a1
  add s1, a0, a1
  li a0, 7
  call printlnInt
  add a0, s1, s1
  mv a0, a0
  ret
