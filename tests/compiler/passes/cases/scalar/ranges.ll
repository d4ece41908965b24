; passes: ranges
; done: %i lies in [0, 9]
; declined: kept the check %fits
; call: @f(i32 3)
declare void @rx.fault.index(i32, i32, i32) noreturn cold

define i32 @f(i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %inside = icmp ult i32 %i, 10
  br i1 %inside, label %second, label %fault
second:
  %shifted = add i32 %i, %k
  %fits = icmp ult i32 %shifted, 20
  br i1 %fits, label %latch, label %fault
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  %same = srem i32 %shifted, 20
  ret i32 %same
fault:
  call void @rx.fault.index(i32 1, i32 0, i32 0)
  unreachable
}

; becomes:
declare void @rx.fault.index(i32, i32, i32) cold noreturn

define i32 @f(i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %second
second:
  %shifted = add i32 %i, %k
  %fits = icmp ult i32 %shifted, 20
  br i1 %fits, label %latch, label %fault
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret i32 %shifted
fault:
  call void @rx.fault.index(i32 1, i32 0, i32 0)
  unreachable
}
