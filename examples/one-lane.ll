;! title = "One lane of a vector"
;! summary = "Loading a whole vector to read one lane becomes a load of that lane."
;! group = "LLVM IR"
;! order = 505
;! shows = ["narrow-load"]
;! options = { passes = ["narrow-load", "dce"] }
;! view = { stage = "narrow-load", function = "third" }

@row = global <4 x i32> <i32 2, i32 3, i32 5, i32 7>

define i32 @third(ptr %at) {
  %all = load <4 x i32>, ptr %at
  %lane = extractelement <4 x i32> %all, i32 2
  ret i32 %lane
}

define i32 @main() {
  %lane = call i32 @third(ptr @row)
  call void @printlnInt(i32 %lane)
  ret i32 0
}

declare void @printlnInt(i32)
