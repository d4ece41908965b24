; passes: copy-elide
; done: %out now takes the place of %local
; done: %made now takes the place of %argument
; declined: kept the copy
; call: @f(i32 3)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal void @make(ptr sret([2 x i32]) %out, i32 %x) {
entry:
  %local = alloca [2 x i32]
  store i32 %x, ptr %local
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %local, i64 8, i1 false)
  ret void
}

define internal i32 @first(ptr %array) {
entry:
  %value = load i32, ptr %array
  ret i32 %value
}

define i32 @f(i32 %x) {
entry:
  %made = alloca [2 x i32]
  %argument = alloca [2 x i32]
  %saved = alloca [2 x i32]
  call void @make(ptr sret([2 x i32]) %made, i32 %x)
  call void @llvm.memcpy.p0.p0.i64(ptr %argument, ptr %made, i64 8, i1 false)
  %a = call i32 @first(ptr %argument)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %made, i64 8, i1 false)
  store i32 100, ptr %made
  %b = call i32 @first(ptr %saved)
  %sum = add i32 %a, %b
  ret i32 %sum
}

; becomes:
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal void @make(ptr sret([2 x i32]) %out, i32 %x) {
entry:
  store i32 %x, ptr %out
  ret void
}

define internal i32 @first(ptr %array) {
entry:
  %value = load i32, ptr %array
  ret i32 %value
}

define i32 @f(i32 %x) {
entry:
  %made = alloca [2 x i32]
  %saved = alloca [2 x i32]
  call void @make(ptr sret([2 x i32]) %made, i32 %x)
  %a = call i32 @first(ptr %made)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %made, i64 8, i1 false)
  store i32 100, ptr %made
  %b = call i32 @first(ptr %saved)
  %sum = add i32 %a, %b
  ret i32 %sum
}
