;! title = "Floats are not real numbers"
;! summary = "Which identities still hold with rounding, NaNs and -0.0? The remarks say why the rest do not."
;! group = "LLVM IR"
;! order = 505
;! stdin = "5"
;! shows = ["constfold"]
;! view = { stage = "constfold", function = "tempting" }

define double @tempting(double %x) noinline {
  %quarter = fdiv double %x, 4.0        ; becomes a multiplication: 0.25 is exact
  %tenth = fdiv double %x, 10.0         ; stays: 0.1 is not
  %twice = fmul double %quarter, 2.0    ; becomes an addition
  %plus = fadd double %twice, 0.0       ; stays: -0.0 + 0.0 is 0.0
  %none = fsub double %tenth, %tenth    ; stays: infinity minus infinity is a NaN
  %a = fadd double %plus, 0.1
  %b = fadd double %a, 0.2              ; stays: adding 0.3 at once would round differently
  %sum = fadd double %b, %none
  ret double %sum
}

define i32 @main() {
  %n = call i32 @getInt()
  %x = sitofp i32 %n to double
  %y = call double @tempting(double %x)
  %scaled = fmul double %y, 1000.0
  %whole = fptosi double %scaled to i32
  call void @printlnInt(i32 %whole)
  ret i32 0
}

declare i32 @getInt()
declare void @printlnInt(i32)
