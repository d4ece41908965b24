; passes: strength-reduce
; done: with a correction for negative values
; done: only whether 3 divides %x matters
; declined: %d is not a constant
; call: @f(i32 -100, i32 7)
; call: @f(i32 99, i32 -2)

define i32 @f(i32 %x, i32 %d) {
entry:
  %tenth = sdiv i32 %x, 10
  %low = urem i32 %tenth, 16
  %rest = srem i32 %x, 3
  %divides = icmp eq i32 %rest, 0
  %q = sdiv i32 %x, %d
  %r = srem i32 %x, %d
  %chosen = select i1 %divides, i32 %low, i32 %r
  %scaled = mul i32 %chosen, 8
  %sum = add i32 %scaled, %q
  ret i32 %sum
}

; becomes:
define i32 @f(i32 %x, i32 %d) {
entry:
  %v14 = sext i32 %x to i64
  %v15 = mul i64 %v14, 1717986919
  %v16 = ashr i64 %v15, 34
  %v17 = trunc i64 %v16 to i32
  %v18 = lshr i32 %x, 31
  %v19 = add i32 %v17, %v18
  %v20 = and i32 %v19, 15
  %v21 = mul i32 %x, -1431655765
  %v22 = add i32 %v21, 715827882
  %divides = icmp ule i32 %v22, 1431655764
  %q = sdiv i32 %x, %d
  %v23 = mul i32 %q, %d
  %r = sub i32 %x, %v23
  %chosen = select i1 %divides, i32 %v20, i32 %r
  %scaled = shl i32 %chosen, 3
  %sum = add i32 %scaled, %q
  ret i32 %sum
}
