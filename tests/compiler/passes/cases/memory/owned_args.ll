; passes: owned-args
; done: nothing reads %cells afterwards
; call: @f()
@given = internal constant [2 x i32] [i32 7, i32 8]

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal i32 @first(ptr %cells) {
entry:
  %cell = load i32, ptr %cells
  store i32 0, ptr %cells
  ret i32 %cell
}

define internal void @clear(ptr %read.later) {
entry:
  store i32 0, ptr %read.later
  ret void
}

define i32 @f() {
entry:
  %copy = alloca [2 x i32]
  %own = alloca [2 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @given, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %own, ptr @given, i64 8, i1 false)
  %a = call i32 @first(ptr %copy)
  call void @clear(ptr %own)
  %b = load i32, ptr %own
  %sum = add i32 %a, %b
  ret i32 %sum
}

; becomes:
@given = internal constant [2 x i32] [i32 7, i32 8]

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal i32 @first(ptr %cells) {
entry:
  %cell = load i32, ptr %cells
  ret i32 %cell
}

define internal void @clear(ptr %read.later) {
entry:
  store i32 0, ptr %read.later
  ret void
}

define i32 @f() {
entry:
  %copy = alloca [2 x i32]
  %own = alloca [2 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @given, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %own, ptr @given, i64 8, i1 false)
  %a = call i32 @first(ptr %copy)
  call void @clear(ptr %own)
  %b = load i32, ptr %own
  %sum = add i32 %a, %b
  ret i32 %sum
}
