; passes: loop-idiom
; done: its 16 stores are now one memset of 64 bytes
; done: one memcpy
; call: @f()
@a = internal global [17 x i32] zeroinitializer
@b = internal global [17 x i32] zeroinitializer

define i32 @f() {
entry:
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %i.next, %fill ]
  %cell = getelementptr [17 x i32], ptr @a, i32 0, i32 %i
  store i32 -1, ptr %cell
  %i.next = add i32 %i, 1
  %i.more = icmp slt i32 %i.next, 16
  br i1 %i.more, label %fill, label %copy
copy:
  %j = phi i32 [ 0, %fill ], [ %j.next, %copy ]
  %from = getelementptr [17 x i32], ptr @a, i32 0, i32 %j
  %to = getelementptr [17 x i32], ptr @b, i32 0, i32 %j
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  %j.next = add i32 %j, 1
  %j.more = icmp slt i32 %j.next, 16
  br i1 %j.more, label %copy, label %smear
smear:
  %k = phi i32 [ 0, %copy ], [ %k.next, %smear ]
  %k.next = add i32 %k, 1
  %here = getelementptr [17 x i32], ptr @b, i32 0, i32 %k
  %there = getelementptr [17 x i32], ptr @b, i32 0, i32 %k.next
  %moved = load i32, ptr %here
  store i32 %moved, ptr %there
  %k.more = icmp slt i32 %k.next, 16
  br i1 %k.more, label %smear, label %done
done:
  %last = load i32, ptr %there
  ret i32 %last
}

; becomes:
@a = internal global [17 x i32] zeroinitializer
@b = internal global [17 x i32] zeroinitializer

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i32 @f() {
entry:
  call void @llvm.memset.p0.i64(ptr @a, i8 -1, i64 64, i1 false)
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %i.next, %fill ]
  %cell = getelementptr [17 x i32], ptr @a, i32 0, i32 %i
  %i.next = add i32 %i, 1
  %i.more = icmp slt i32 %i.next, 16
  br i1 %i.more, label %fill, label %copy.pre
copy.pre:
  call void @llvm.memcpy.p0.p0.i64(ptr @b, ptr @a, i64 64, i1 false)
  br label %copy
copy:
  %j = phi i32 [ 0, %copy.pre ], [ %j.next, %copy ]
  %from = getelementptr [17 x i32], ptr @a, i32 0, i32 %j
  %to = getelementptr [17 x i32], ptr @b, i32 0, i32 %j
  %value = load i32, ptr %from
  %j.next = add i32 %j, 1
  %j.more = icmp slt i32 %j.next, 16
  br i1 %j.more, label %copy, label %smear
smear:
  %k = phi i32 [ 0, %copy ], [ %k.next, %smear ]
  %k.next = add i32 %k, 1
  %here = getelementptr [17 x i32], ptr @b, i32 0, i32 %k
  %there = getelementptr [17 x i32], ptr @b, i32 0, i32 %k.next
  %moved = load i32, ptr %here
  store i32 %moved, ptr %there
  %k.more = icmp slt i32 %k.next, 16
  br i1 %k.more, label %smear, label %done
done:
  %last = load i32, ptr %there
  ret i32 %last
}
