; passes: implied
; done: %inside is true
; call: @f(i32 3, i32 5)
; call: @f(i32 0, i32 5)
; call: @f(i32 7, i32 5)
define i32 @f(i32 %n, i32 %length) {
entry:
  %fits = icmp ule i32 %n, %length
  br i1 %fits, label %guard, label %fault
guard:
  %any = icmp ult i32 0, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %guard ], [ %next, %latch ]
  %inside = icmp ult i32 %i, %length
  br i1 %inside, label %latch, label %fault
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
fault:
  ret i32 -1
done:
  ret i32 %n
}

; becomes:
define i32 @f(i32 %n, i32 %length) {
entry:
  %fits = icmp ule i32 %n, %length
  br i1 %fits, label %guard, label %fault
guard:
  %any = icmp ult i32 0, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %guard ], [ %next, %latch ]
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
fault:
  ret i32 -1
done:
  ret i32 %n
}
