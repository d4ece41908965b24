; passes: sroa,dce
; done: split %copy
; declined: its index %i is not a constant
; declined: is accessed as
; call: @through_copy(i32 7)
; call: @indexed(i32 1)
; call: @punned(i32 258)
; call: @padding()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@union = global i64 0

define i32 @through_copy(i32 %x) {
entry:
  %pair = alloca { i32, i32 }
  %copy = alloca { i32, i32 }
  call void @llvm.memset.p0.i64(ptr %pair, i8 1, i64 8, i1 false)
  store i32 %x, ptr %pair
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 8, i1 false)
  %second = getelementptr i8, ptr %copy, i64 4
  %a = load i32, ptr %copy
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @indexed(i32 %i) {
entry:
  %array = alloca [2 x i32]
  %at = getelementptr [2 x i32], ptr %array, i32 0, i32 %i
  store i32 5, ptr %at
  %value = load i32, ptr %at
  ret i32 %value
}

define i32 @punned(i32 %x) {
entry:
  %word = alloca i32
  store i32 %x, ptr %word
  %low = load i7, ptr %word
  %wide = zext i7 %low to i32
  ret i32 %wide
}

define i32 @padding() {
entry:
  %slot = alloca { i16, i32 }
  store i64 -1, ptr @union
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @union, i64 8, i1 false)
  store i64 0, ptr @union
  call void @llvm.memcpy.p0.p0.i64(ptr @union, ptr %slot, i64 8, i1 false)
  %low = load i32, ptr @union
  ret i32 %low
}

; becomes:
@union = global i64 0

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i32 @through_copy(i32 %x) {
entry:
  %sum = add i32 %x, 16843009
  ret i32 %sum
}

define i32 @indexed(i32 %i) {
entry:
  %array = alloca [2 x i32]
  %at = getelementptr [2 x i32], ptr %array, i32 0, i32 %i
  store i32 5, ptr %at
  %value = load i32, ptr %at
  ret i32 %value
}

define i32 @punned(i32 %x) {
entry:
  %word = alloca i32
  store i32 %x, ptr %word
  %low = load i7, ptr %word
  %wide = zext i7 %low to i32
  ret i32 %wide
}

define i32 @padding() {
entry:
  store i64 -1, ptr @union
  %v12 = load i16, ptr @union
  %v14 = getelementptr i8, ptr @union, i64 2
  %v15 = load i16, ptr %v14
  %v17 = getelementptr i8, ptr @union, i64 4
  %v18 = load i32, ptr %v17
  store i64 0, ptr @union
  store i16 %v12, ptr @union
  %v22 = getelementptr i8, ptr @union, i64 2
  store i16 %v15, ptr %v22
  %v25 = getelementptr i8, ptr @union, i64 4
  store i32 %v18, ptr %v25
  %low = load i32, ptr @union
  ret i32 %low
}
