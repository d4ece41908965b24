; passes: dse
; done: every path writes there again before reading
; done: nothing reads %scratch afterwards
; declined: may read it first
; call: @f(ptr @cell, ptr @cell)
@cell = global i32 0

define i32 @f(ptr %p, ptr %q) {
entry:
  %scratch = alloca i32
  store i32 7, ptr %scratch
  store i32 1, ptr %p
  store i32 2, ptr %p
  %seen = load i32, ptr %q
  store i32 3, ptr %p
  ret i32 %seen
}

; becomes:
@cell = global i32 0

define i32 @f(ptr %p, ptr %q) {
entry:
  %scratch = alloca i32
  store i32 2, ptr %p
  %seen = load i32, ptr %q
  store i32 3, ptr %p
  ret i32 %seen
}
