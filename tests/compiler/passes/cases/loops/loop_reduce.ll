; passes: loop-reduce,dce
; done: so the loop needs no %i
; call: @column(i32 3)
; call: @column(i32 -5)
; call: @wrapping()
@grid = global [9 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9]

define i32 @column(i32 %rows) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more.sum, %loop ]
  %row = mul i32 %i, 3
  %index = add i32 %row, 1
  %cell = getelementptr [9 x i32], ptr @grid, i32 0, i32 %index
  %value = load i32, ptr %cell
  %more.sum = add i32 %sum, %value
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %rows
  br i1 %more, label %loop, label %done
done:
  ret i32 %more.sum
}

define i32 @wrapping() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %latch ]
  %index = shl i32 %i, 30
  %inside = icmp ult i32 %index, 9
  br i1 %inside, label %found, label %latch
found:
  %cell = getelementptr [9 x i32], ptr @grid, i32 0, i32 %index
  store i32 %i, ptr %cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 6
  br i1 %more, label %loop, label %done
done:
  %first = load i32, ptr @grid
  ret i32 %first
}

; becomes:
@grid = global [9 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9]

define i32 @column(i32 %rows) {
entry:
  %v31 = add i32 %rows, -1
  %v32 = icmp sgt i32 %rows, 1
  %v33 = select i1 %v32, i32 %v31, i32 0
  %v34 = add i32 %v33, 1
  %v35 = sext i32 %v34 to i64
  %v36 = mul i64 %v35, 12
  %end = getelementptr i8, ptr getelementptr (i8, ptr @grid, i64 4), i64 %v36
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %more.sum, %loop ]
  %at = phi ptr [ getelementptr (i8, ptr @grid, i64 4), %entry ], [ %at.next, %loop ]
  %value = load i32, ptr %at
  %more.sum = add i32 %sum, %value
  %at.next = getelementptr i8, ptr %at, i64 12
  %more = icmp ne ptr %at.next, %end
  br i1 %more, label %loop, label %done
done:
  ret i32 %more.sum
}

define i32 @wrapping() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %latch ]
  %index = shl i32 %i, 30
  %inside = icmp ult i32 %index, 9
  br i1 %inside, label %found, label %latch
found:
  %cell = getelementptr [9 x i32], ptr @grid, i32 0, i32 %index
  store i32 %i, ptr %cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 6
  br i1 %more, label %loop, label %done
done:
  %first = load i32, ptr @grid
  ret i32 %first
}
