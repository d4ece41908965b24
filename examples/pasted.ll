;! title = "IR as compilers write it"
;! summary = "Numbered values, old pointers and flags are tidied on the way in."
;! group = "LLVM IR"
;! order = 500
;! shows = ["input"]
;! view = { stage = "input", function = "factorial" }

@format = constant [4 x i8] c"%d\0A\00"

define i32 @factorial(i32 %0) {
  %2 = alloca i32, align 4
  store i32 %0, i32* %2, align 4
  %3 = icmp sle i32 %0, 1
  br i1 %3, label %4, label %5
4:
  ret i32 1
5:
  %6 = load i32, i32* %2, align 4
  %7 = sub nsw i32 %6, 1
  %8 = call i32 @factorial(i32 %7)
  %9 = mul nsw i32 %6, %8
  ret i32 %9
}

define i32 @main() {
  %1 = call i32 @factorial(i32 10)
  call i32 (ptr, ...) @printf(ptr @format, i32 %1)
  ret i32 0
}

declare i32 @printf(ptr, ...)
