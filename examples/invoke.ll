;! title = "LLVM's own pipeline"
;! summary = "IR outside our subset goes through LLVM's -O2 instead, pass by pass."
;! group = "LLVM IR"
;! order = 510
;! stdin = "5"
;! options = { target = "x86_64" }
;! view = { function = "main" }

; Exceptions are not ours, so LLVM takes this one. It finds that @mean cannot throw.

define internal i32 @mean(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %half = sdiv i32 %sum, 2
  ret i32 %half
}

define i32 @main() personality ptr @personality {
  %n = call i32 @getInt()
  %m = invoke i32 @mean(i32 %n, i32 9) to label %returned unwind label %thrown
returned:
  call void @printlnInt(i32 %m)
  ret i32 0
thrown:
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}

define internal i32 @personality(...) {
  ret i32 0
}

declare i32 @getInt()
declare void @printlnInt(i32)
