; passes: peel
; done: so the others can reuse %length
; call: @f(ptr @four, i32 9)
; call: @f(ptr null, i32 0)
@four = global i32 4

define i32 @f(ptr %vec, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %checked ]
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %checked, label %fault
checked:
  %length = load i32, ptr %vec
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %length
  br i1 %more, label %loop, label %done
fault:
  ret i32 -1
done:
  ret i32 %next
}

; becomes:
@four = global i32 4

define i32 @f(ptr %vec, i32 %n) {
entry:
  br label %loop.18
loop.18:
  %i.20 = phi i32 [ 0, %entry ]
  %inside.21 = icmp ult i32 %i.20, %n
  br i1 %inside.21, label %checked.19, label %fault
checked.19:
  %length.23 = load i32, ptr %vec
  %next.24 = add i32 %i.20, 1
  %more.25 = icmp ult i32 %next.24, %length.23
  br i1 %more.25, label %loop, label %done
loop:
  %i = phi i32 [ %next, %checked ], [ %next.24, %checked.19 ]
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %checked, label %fault
checked:
  %length = load i32, ptr %vec
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %length
  br i1 %more, label %loop, label %done
fault:
  ret i32 -1
done:
  %next.27 = phi i32 [ %next, %checked ], [ %next.24, %checked.19 ]
  ret i32 %next.27
}
