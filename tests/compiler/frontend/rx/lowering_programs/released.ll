; Printed by the first release, for a program with every kind of heap object. Never rewrite it.
%rx.Entry = type { ptr, ptr }

@"rx.name.Vec<Entry>" = internal constant [11 x i8] c"Vec<Entry>\00"
@"rx.type.Vec<Entry>.4" = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @"rx.name.Vec<Entry>", i32 4, i32 0, i32 1, [3 x i32] [i32 0, i32 1, i32 8] }, align 8
@rx.name.String = internal constant [7 x i8] c"String\00"
@rx.type.String.5 = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @rx.name.String, i32 5, i32 0, i32 1, [3 x i32] [i32 0, i32 1, i32 8] }, align 8
@rx.type.String.7 = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @rx.name.String, i32 7, i32 0, i32 1, [3 x i32] [i32 0, i32 1, i32 8] }, align 8
@rx.name.str = internal constant [4 x i8] c"str\00"
@rx.type.str.7 = internal constant { ptr, i32, i32, i32, [0 x i32] } { ptr @rx.name.str, i32 7, i32 0, i32 0, [0 x i32] zeroinitializer }, align 8
@rx.type.String.8 = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @rx.name.String, i32 8, i32 0, i32 1, [3 x i32] [i32 0, i32 1, i32 8] }, align 8
@"rx.name.Box<i32>" = internal constant [9 x i8] c"Box<i32>\00"
@"rx.type.Box<i32>.8" = internal constant { ptr, i32, i32, i32, [0 x i32] } { ptr @"rx.name.Box<i32>", i32 8, i32 0, i32 0, [0 x i32] zeroinitializer }, align 8
@"rx.name.[Entry]" = internal constant [8 x i8] c"[Entry]\00"
@"rx.type.[Entry].8" = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @"rx.name.[Entry]", i32 8, i32 16, i32 1, [3 x i32] [i32 0, i32 2, i32 8] }, align 8
@const.str = internal constant { i32, [6 x i8] } { i32 6, [6 x i8] c"last: " }
@"rx.type.Vec<Entry>.12" = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @"rx.name.Vec<Entry>", i32 12, i32 0, i32 1, [3 x i32] [i32 0, i32 1, i32 8] }, align 8
@const.str.14 = internal constant { i32, [5 x i8] } { i32 5, [5 x i8] c"word0" }
@"rx.type.[Entry].12" = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @"rx.name.[Entry]", i32 12, i32 16, i32 1, [3 x i32] [i32 0, i32 2, i32 8] }, align 8
@rx.type.String.12 = internal constant { ptr, i32, i32, i32, [3 x i32] } { ptr @rx.name.String, i32 12, i32 0, i32 1, [3 x i32] [i32 0, i32 1, i32 8] }, align 8
@"rx.type.Box<i32>.12" = internal constant { ptr, i32, i32, i32, [0 x i32] } { ptr @"rx.name.Box<i32>", i32 12, i32 0, i32 0, [0 x i32] zeroinitializer }, align 8

declare ptr @rx.alloc(ptr, i64)
declare ptr @rx.string.read_line(ptr)
declare ptr @rx.string.from_int(ptr, i64)
declare void @rx.string.append(ptr, ptr, ptr)
declare ptr @rx.string.from(ptr, ptr)
declare void @rx.vec.grow(ptr, ptr, i32)
declare void @rx.str.print(ptr)
declare void @rx.fault.index(i32, i32, i32) cold noreturn
declare void @rx.str.println(ptr)
declare i32 @rx.str.equal(ptr, ptr)
declare void @printlnInt(i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @main() {
entry:
  %v4 = call ptr @rx.alloc(ptr @"rx.type.Vec<Entry>.4", i64 16)
  %v7 = call ptr @rx.string.read_line(ptr @rx.type.String.5)
  br label %while.test
while.test:
  %v14 = getelementptr { ptr, i32, i32 }, ptr %v4, i32 0, i32 1
  %length = load i32, ptr %v14
  %v16 = icmp ult i32 %length, 5
  br i1 %v16, label %while.body, label %while.end
while.body:
  %length.20 = load i32, ptr %v14
  %v21 = zext i32 %length.20 to i64
  %v22 = call ptr @rx.string.from_int(ptr @rx.type.String.7, i64 %v21)
  %text = load ptr, ptr %v22
  call void @rx.string.append(ptr @rx.type.str.7, ptr %v7, ptr %text)
  %text.28 = load ptr, ptr %v7
  %v29 = call ptr @rx.string.from(ptr @rx.type.String.8, ptr %text.28)
  %v32 = call ptr @rx.alloc(ptr @"rx.type.Box<i32>.8", i64 4)
  store i32 7, ptr %v32
  %length.38 = load i32, ptr %v14
  %v39 = getelementptr { ptr, i32, i32 }, ptr %v4, i32 0, i32 2
  %capacity = load i32, ptr %v39
  %v41 = icmp eq i32 %length.38, %capacity
  br i1 %v41, label %grow, label %grow.end
grow:
  call void @rx.vec.grow(ptr @"rx.type.[Entry].8", ptr %v4, i32 16)
  br label %grow.end
grow.end:
  %elements = load ptr, ptr %v4
  %v48 = getelementptr %rx.Entry, ptr %elements, i32 %length.38
  store ptr %v29, ptr %v48
  %v130 = getelementptr i8, ptr %v48, i64 8
  store ptr %v32, ptr %v130
  %v50 = add i32 %length.38, 1
  store i32 %v50, ptr %v14
  br label %while.test
while.end:
  call void @rx.str.print(ptr @const.str)
  %length.57 = load i32, ptr %v14
  %v58 = icmp ugt i32 %length.57, 4
  br i1 %v58, label %index.ok, label %index.fault
index.ok:
  %elements.64 = load ptr, ptr %v4
  %v65 = getelementptr %rx.Entry, ptr %elements.64, i32 4
  %v67 = load ptr, ptr %v65
  %text.68 = load ptr, ptr %v67
  call void @rx.str.println(ptr %text.68)
  %v71 = call ptr @rx.alloc(ptr @"rx.type.Vec<Entry>.12", i64 16)
  call void @"clone.Vec<Entry>"(ptr %v4, ptr %v71)
  %v74 = call i1 @"eq.Vec<Entry>"(ptr %v71, ptr %v4)
  %v75 = zext i1 %v74 to i32
  %length.78 = load i32, ptr %v14
  %v79 = icmp ugt i32 %length.78, 0
  br i1 %v79, label %index.ok.80, label %index.fault.81
index.ok.80:
  %elements.85 = load ptr, ptr %v4
  %v88 = load ptr, ptr %elements.85
  %text.89 = load ptr, ptr %v88
  %v90 = call i32 @rx.str.equal(ptr %text.89, ptr @const.str.14)
  %v91 = icmp ne i32 %v90, 0
  %v92 = zext i1 %v91 to i32
  %v93 = add i32 %v75, %v92
  call void @printlnInt(i32 %v93)
  %length.98 = load i32, ptr %v14
  %v99 = icmp ugt i32 %length.98, 1
  br i1 %v99, label %index.ok.100, label %index.fault.101
index.ok.100:
  %elements.105 = load ptr, ptr %v4
  %v106 = getelementptr %rx.Entry, ptr %elements.105, i32 1
  %count.107 = getelementptr %rx.Entry, ptr %v106, i32 0, i32 1
  %v108 = load ptr, ptr %count.107
  %v109 = load i32, ptr %v108
  %length.111 = load i32, ptr %v14
  %v112 = icmp ult i32 %v109, %length.111
  br i1 %v112, label %index.ok.113, label %index.fault.114
index.ok.113:
  %elements.118 = load ptr, ptr %v4
  %v119 = getelementptr %rx.Entry, ptr %elements.118, i32 %v109
  %v121 = load ptr, ptr %v119
  %text.122 = load ptr, ptr %v121
  %length.123 = load i32, ptr %text.122
  call void @printlnInt(i32 %length.123)
  ret i32 0
index.fault:
  call void @rx.fault.index(i32 11, i32 4, i32 %length.57)
  unreachable
index.fault.81:
  call void @rx.fault.index(i32 12, i32 0, i32 %length.78)
  unreachable
index.fault.101:
  call void @rx.fault.index(i32 13, i32 1, i32 %length.98)
  unreachable
index.fault.114:
  call void @rx.fault.index(i32 13, i32 %v109, i32 %length.111)
  unreachable
}

define internal void @"clone.Vec<Entry>"(ptr %source, ptr %copy) {
entry:
  %v5 = getelementptr { ptr, i32, i32 }, ptr %source, i32 0, i32 1
  %length = load i32, ptr %v5
  %v7 = icmp ne i32 %length, 0
  br i1 %v7, label %fill, label %fill.end
fill:
  %v11 = zext i32 %length to i64
  %v12 = mul i64 %v11, 16
  %v13 = call ptr @rx.alloc(ptr @"rx.type.[Entry].12", i64 %v12)
  store ptr %v13, ptr %copy
  %v15 = getelementptr { ptr, i32, i32 }, ptr %copy, i32 0, i32 1
  store i32 %length, ptr %v15
  %v17 = getelementptr { ptr, i32, i32 }, ptr %copy, i32 0, i32 2
  store i32 %length, ptr %v17
  %elements = load ptr, ptr %source
  br label %each
each:
  %index = phi i32 [ 0, %fill ], [ %v27, %each ]
  %v24 = getelementptr %rx.Entry, ptr %elements, i32 %index
  %v25 = getelementptr %rx.Entry, ptr %v13, i32 %index
  call void @clone.Entry(ptr %v24, ptr %v25)
  %v27 = add i32 %index, 1
  %v28 = icmp ult i32 %v27, %length
  br i1 %v28, label %each, label %fill.end
fill.end:
  ret void
}

define internal i1 @"eq.Vec<Entry>"(ptr %left, ptr %right) {
entry:
  %v6 = getelementptr { ptr, i32, i32 }, ptr %left, i32 0, i32 1
  %length = load i32, ptr %v6
  %v8 = getelementptr { ptr, i32, i32 }, ptr %right, i32 0, i32 1
  %length.9 = load i32, ptr %v8
  %v10 = icmp eq i32 %length, %length.9
  br i1 %v10, label %same, label %differ
same:
  %v13 = icmp ne i32 %length, 0
  br i1 %v13, label %compare, label %compare.end
compare:
  %elements = load ptr, ptr %left
  %elements.18 = load ptr, ptr %right
  br label %each
each:
  %index = phi i32 [ 0, %compare ], [ %v28, %same.26 ]
  %v23 = getelementptr %rx.Entry, ptr %elements, i32 %index
  %v24 = getelementptr %rx.Entry, ptr %elements.18, i32 %index
  %v25 = call i1 @eq.Entry(ptr %v23, ptr %v24)
  br i1 %v25, label %same.26, label %differ
same.26:
  %v28 = add i32 %index, 1
  %v29 = icmp ult i32 %v28, %length
  br i1 %v29, label %each, label %compare.end
compare.end:
  ret i1 true
differ:
  ret i1 false
}

define internal i1 @eq.Entry(ptr %left, ptr %right) {
entry:
  %v8 = load ptr, ptr %left
  %v9 = load ptr, ptr %right
  %text = load ptr, ptr %v8
  %text.11 = load ptr, ptr %v9
  %v12 = call i32 @rx.str.equal(ptr %text, ptr %text.11)
  %v13 = icmp ne i32 %v12, 0
  br i1 %v13, label %same, label %differ
same:
  %count = getelementptr %rx.Entry, ptr %left, i32 0, i32 1
  %count.17 = getelementptr %rx.Entry, ptr %right, i32 0, i32 1
  %v18 = load ptr, ptr %count
  %v19 = load ptr, ptr %count.17
  %v20 = load i32, ptr %v18
  %v21 = load i32, ptr %v19
  %v22 = icmp eq i32 %v20, %v21
  br i1 %v22, label %same.23, label %differ
same.23:
  ret i1 true
differ:
  ret i1 false
}

define internal void @clone.Entry(ptr %source, ptr %copy) {
entry:
  %v7 = load ptr, ptr %source
  %text = load ptr, ptr %v7
  %v9 = call ptr @rx.string.from(ptr @rx.type.String.12, ptr %text)
  store ptr %v9, ptr %copy
  %count = getelementptr %rx.Entry, ptr %source, i32 0, i32 1
  %count.12 = getelementptr %rx.Entry, ptr %copy, i32 0, i32 1
  %v13 = load ptr, ptr %count
  %v14 = call ptr @rx.alloc(ptr @"rx.type.Box<i32>.12", i64 4)
  %v15 = load i32, ptr %v13
  store i32 %v15, ptr %v14
  store ptr %v14, ptr %count.12
  ret void
}
