; passes: split-addresses,gvn,dce
; done: is 4 bytes past
; call: @f(i32 1)
@array = global [4 x i32] [i32 1, i32 2, i32 4, i32 8]

define i32 @f(i32 %i) {
entry:
  %before = add i32 %i, -1
  %after = add i32 %i, 1
  %left = getelementptr [4 x i32], ptr @array, i32 0, i32 %before
  %right = getelementptr [4 x i32], ptr @array, i32 0, i32 %after
  %a = load i32, ptr %left
  %b = load i32, ptr %right
  %sum = add i32 %a, %b
  ret i32 %sum
}

; becomes:
@array = global [4 x i32] [i32 1, i32 2, i32 4, i32 8]

define i32 @f(i32 %i) {
entry:
  %left.11 = getelementptr [4 x i32], ptr @array, i32 0, i32 %i
  %v12 = getelementptr i8, ptr %left.11, i64 -4
  %v14 = getelementptr i8, ptr %left.11, i64 4
  %a = load i32, ptr %v12
  %b = load i32, ptr %v14
  %sum = add i32 %a, %b
  ret i32 %sum
}
