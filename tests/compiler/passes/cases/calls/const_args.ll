; passes: const-args
; done: every call passes 10
; declined: calls pass 1 and %x
; call: @f(i32 3)
@pointer = global ptr @taken

define internal i32 @scale(i32 %value, i32 %factor, i32 %unused) {
entry:
  %product = mul i32 %value, %factor
  ret i32 %product
}

define internal i32 @taken(i32 %value) {
entry:
  ret i32 %value
}

define i32 @f(i32 %x) {
entry:
  %a = call i32 @scale(i32 1, i32 10, i32 %x)
  %b = call i32 @scale(i32 %x, i32 10, i32 %a)
  %c = call i32 @taken(i32 5)
  %target = load ptr, ptr @pointer
  %d = call i32 %target(i32 %b)
  ret i32 %d
}

; becomes:
@pointer = global ptr @taken

define internal i32 @scale(i32 %value) {
entry:
  %product = mul i32 %value, 10
  ret i32 %product
}

define internal i32 @taken(i32 %value) {
entry:
  ret i32 %value
}

define i32 @f(i32 %x) {
entry:
  %a = call i32 @scale(i32 1)
  %b = call i32 @scale(i32 %x)
  %c = call i32 @taken(i32 5)
  %target = load ptr, ptr @pointer
  %d = call i32 %target(i32 %b)
  ret i32 %d
}
