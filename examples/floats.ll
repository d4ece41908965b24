;! title = "LLVM's own pipeline"
;! summary = "IR outside our subset goes through LLVM's -O2 instead, pass by pass."
;! group = "LLVM IR"
;! order = 510
;! stdin = "5"
;! options = { target = "x86_64" }
;! view = { function = "main" }

; Floats are not ours, so LLVM takes this one.

define internal double @mean(double %a, double %b) {
  %sum = fadd double %a, %b
  %half = fdiv double %sum, 2.0
  ret double %half
}

define i32 @main() {
  %n = call i32 @getInt()
  %x = sitofp i32 %n to double
  %m = call double @mean(double %x, double 9.0)
  %whole = fptosi double %m to i32
  call void @printlnInt(i32 %whole)
  ret i32 0
}

declare i32 @getInt()
declare void @printlnInt(i32)
