; passes: sink
; done: only paths through %rare use it
; call: @f(i32 6, i1 true)
@cell = global i32 4

define i32 @f(i32 %x, i1 %c) {
entry:
  %old = load i32, ptr @cell
  store i32 %x, ptr @cell
  %square = mul i32 %x, %x
  %sum = add i32 %square, %old
  br i1 %c, label %rare, label %common
rare:
  ret i32 %sum
common:
  ret i32 0
}

; becomes:
@cell = global i32 4

define i32 @f(i32 %x, i1 %c) {
entry:
  %old = load i32, ptr @cell
  store i32 %x, ptr @cell
  br i1 %c, label %rare, label %common
rare:
  %square = mul i32 %x, %x
  %sum = add i32 %square, %old
  ret i32 %sum
common:
  ret i32 0
}
