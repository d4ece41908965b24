; passes: global-opt
; done: @limit is now a constant
; done: nothing ever reads @calls
; done: @scratch is now a stack slot
; call: @f(i32 4)
; call: @f(i32 5)
@limit = internal global i32 10
@calls = internal global i32 0
@scratch = internal global i32 0
@total = internal global i32 0

define i32 @f(i32 %x) {
entry:
  store i32 %x, ptr @calls
  %most = load i32, ptr @limit
  store i32 %most, ptr @scratch
  %kept = load i32, ptr @scratch
  %old = load i32, ptr @total
  %new = add i32 %old, %kept
  store i32 %new, ptr @total
  ret i32 %new
}

; becomes:
@limit = internal constant i32 10
@calls = internal global i32 0
@scratch = internal global i32 0
@total = internal global i32 0

define i32 @f(i32 %x) {
entry:
  %scratch = alloca i32
  store i32 0, ptr %scratch
  %most = load i32, ptr @limit
  store i32 %most, ptr %scratch
  %kept = load i32, ptr %scratch
  %old = load i32, ptr @total
  %new = add i32 %old, %kept
  store i32 %new, ptr @total
  ret i32 %new
}
