; passes: local-cse
; done: %ba repeats %ab
; declined: a store after %first may have changed the memory
; call: @f(i32 2, i32 3)
@cell = global i32 4

define i32 @f(i32 %a, i32 %b) {
entry:
  %ab = mul i32 %a, %b
  %ba = mul i32 %b, %a
  %first = load i32, ptr @cell
  store i32 %ba, ptr @cell
  %second = load i32, ptr @cell
  %difference = sub i32 %first, %second
  ret i32 %difference
}

; becomes:
@cell = global i32 4

define i32 @f(i32 %a, i32 %b) {
entry:
  %ab = mul i32 %a, %b
  %first = load i32, ptr @cell
  store i32 %ab, ptr @cell
  %second = load i32, ptr @cell
  %difference = sub i32 %first, %second
  ret i32 %difference
}
