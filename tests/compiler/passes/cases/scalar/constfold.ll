; passes: constfold,dce
; done: two constants combine
; declined: it divides by zero
; call: @f(i32 5)
@table = constant { i8, [2 x i32] } { i8 1, [2 x i32] [i32 10, i32 20] }

define i32 @f(i32 %x) {
entry:
  %at = getelementptr { i8, [2 x i32] }, ptr @table, i32 0, i32 1, i32 1
  %twenty = load i32, ptr %at
  %lanes = add <2 x i4> <i4 7, i4 1>, <i4 1, i4 1>
  %packed = bitcast <2 x i4> %lanes to i8
  %forty = zext i8 %packed to i32
  %a = add i32 %twenty, %x
  %b = sub i32 %a, %forty
  %c = mul i32 %b, 1
  %grown = add i32 %x, 1
  %wraps = icmp slt i32 %grown, %x
  br i1 %wraps, label %fault, label %done
fault:
  %q = sdiv i32 1, 0
  ret i32 %q
done:
  ret i32 %c
}

; becomes:
@table = constant { i8, [2 x i32] } { i8 1, [2 x i32] [i32 10, i32 20] }

define i32 @f(i32 %x) {
entry:
  %b = add i32 %x, -20
  %grown = add i32 %x, 1
  %wraps = icmp slt i32 %grown, %x
  br i1 %wraps, label %fault, label %done
fault:
  %q = sdiv i32 1, 0
  ret i32 %q
done:
  ret i32 %b
}
