; passes: narrow-load
; call: @f()
@lanes = global <4 x i32> <i32 1, i32 2, i32 3, i32 4>

define i32 @f() {
entry:
  %all = load <4 x i32>, ptr @lanes
  %third = extractelement <4 x i32> %all, i32 2
  ret i32 %third
}

; becomes:
@lanes = global <4 x i32> <i32 1, i32 2, i32 3, i32 4>

define i32 @f() {
entry:
  %v5 = getelementptr i8, ptr @lanes, i64 8
  %third.6 = load i32, ptr %v5, align 8
  ret i32 %third.6
}
