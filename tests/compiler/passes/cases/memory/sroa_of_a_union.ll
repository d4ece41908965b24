; passes: sroa,constfold,dce
; done: the accesses to %pair overlap
; call: @f(i32 3, float 2.0)
define i32 @f(i32 %x, float %y) {
entry:
  %pair = alloca { i32, float }
  %copy = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  store float %y, ptr %second
  %both = load i64, ptr %pair
  store i64 %both, ptr %copy
  %high = getelementptr i8, ptr %copy, i64 4
  %a = load i32, ptr %copy
  %b = load i32, ptr %high
  %sum = add i32 %a, %b
  ret i32 %sum
}

; becomes:
define i32 @f(i32 %x, float %y) {
entry:
  %v22 = bitcast float %y to i32
  %sum = add i32 %x, %v22
  ret i32 %sum
}
