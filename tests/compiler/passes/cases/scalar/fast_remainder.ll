; passes: fast-remainder
; done: the division is skipped if %next is below %n
; call: @f(i32 3, i32 9)
; call: @f(i32 8, i32 9)
; call: @f(i32 -12, i32 9)
; call: @f(i32 8, i32 -4)

define i32 @f(i32 %i, i32 %n) {
entry:
  %next = add i32 %i, 1
  %slot = srem i32 %next, %n
  ret i32 %slot
}

; becomes:
define i32 @f(i32 %i, i32 %n) {
entry:
  %next = add i32 %i, 1
  %v10 = ashr i32 %n, 31
  %v11 = xor i32 %v10, -1
  %v12 = and i32 %n, %v11
  %below = icmp ult i32 %next, %v12
  br i1 %below, label %wrapped, label %wrap
wrap:
  %slot = srem i32 %next, %n
  br label %wrapped
wrapped:
  %slot.15 = phi i32 [ %next, %entry ], [ %slot, %wrap ]
  ret i32 %slot.15
}
