; passes: mem-forward
; done: %typed is %x
; call: @f(ptr @word, ptr @other, i32 5)
@word = global i32 0
@other = global i32 0

define i32 @f(ptr %p, ptr %q, i32 %x) {
entry:
  store i32 %x, ptr %p, !holds !{!"int"}
  store float 1.0, ptr %q, !holds !{!"float"}
  %typed = load i32, ptr %p, !holds !{!"int"}
  %untyped = load i32, ptr %p
  %sum = add i32 %typed, %untyped
  ret i32 %sum
}

; becomes:
@word = global i32 0
@other = global i32 0

define i32 @f(ptr %p, ptr %q, i32 %x) {
entry:
  store i32 %x, ptr %p, !holds !{!"int"}
  store float 1.0, ptr %q, !holds !{!"float"}
  %untyped = load i32, ptr %p
  %sum = add i32 %x, %untyped
  ret i32 %sum
}
