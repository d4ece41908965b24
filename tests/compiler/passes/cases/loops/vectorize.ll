; passes: vectorize
; done: %vector now does 8 iterations of %loop at once, in lanes of up to 8 bits
; done: It first tests that these do not overlap: %to and %from
; declined: kept the loop %mix: each iteration needs %hash from the one before
; call: @f(i32 21, i32 40)
; call: @f(i32 21, i32 3)
; call: @f(i32 5, i32 40)
@bytes = internal global [64 x i8] zeroinitializer

define void @brighten(ptr %a, ptr %b, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i8, ptr %a, i32 %i
  %to = getelementptr i8, ptr %b, i32 %i
  %x = load i8, ptr %from
  %wide = zext i8 %x to i32
  %sum = add i32 %wide, 3
  %narrow = trunc i32 %sum to i8
  store i8 %narrow, ptr %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @f(i32 %n, i32 %distance) {
entry:
  %b = getelementptr i8, ptr @bytes, i32 %distance
  call void @brighten(ptr @bytes, ptr %b, i32 %n)
  br label %mix
mix:
  %i = phi i32 [ 0, %entry ], [ %next, %mix ]
  %hash = phi i32 [ 0, %entry ], [ %mixed, %mix ]
  %at = getelementptr i8, ptr @bytes, i32 %i
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i32
  %spread = mul i32 %hash, 31
  %mixed = add i32 %spread, %wide
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %mix, label %done
done:
  ret i32 %mixed
}
; becomes:
@bytes = internal global [64 x i8] zeroinitializer

define void @brighten(ptr %a, ptr %b, i32 %n) {
entry:
  %grouped = and i32 %n, -8
  %v27 = icmp ne i32 %grouped, 0
  br i1 %v27, label %vector.pre, label %loop
vector.pre:
  %v33 = icmp ule ptr %b, %a
  %v34 = getelementptr i8, ptr %a, i64 8
  %v36 = icmp ule ptr %v34, %b
  %apart = or i1 %v33, %v36
  br i1 %apart, label %vector, label %loop
vector:
  %group = phi i32 [ 0, %vector.pre ], [ %group.next, %vector ]
  %v39 = getelementptr i8, ptr %a, i32 %group
  %x.lanes = load <8 x i8>, ptr %v39, align 1
  %sum.lanes = add <8 x i8> %x.lanes, splat (i8 3)
  %v42 = getelementptr i8, ptr %b, i32 %group
  store <8 x i8> %sum.lanes, ptr %v42, align 1
  %group.next = add i32 %group, 8
  %v46 = icmp ne i32 %group.next, %grouped
  br i1 %v46, label %vector, label %vector.done
vector.done:
  %more.55 = icmp ult i32 %grouped, %n
  br i1 %more.55, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ 0, %vector.pre ], [ %grouped, %vector.done ]
  %from = getelementptr i8, ptr %a, i32 %i
  %to = getelementptr i8, ptr %b, i32 %i
  %x = load i8, ptr %from
  %wide = zext i8 %x to i32
  %sum = add i32 %wide, 3
  %narrow = trunc i32 %sum to i8
  store i8 %narrow, ptr %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @f(i32 %n, i32 %distance) {
entry:
  %b = getelementptr i8, ptr @bytes, i32 %distance
  call void @brighten(ptr @bytes, ptr %b, i32 %n)
  br label %mix
mix:
  %i = phi i32 [ 0, %entry ], [ %next, %mix ]
  %hash = phi i32 [ 0, %entry ], [ %mixed, %mix ]
  %at = getelementptr i8, ptr @bytes, i32 %i
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i32
  %spread = mul i32 %hash, 31
  %mixed = add i32 %spread, %wide
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %mix, label %done
done:
  ret i32 %mixed
}
