; passes: runtime-unroll
; done: a loop of 4 bodies now runs first
; call: @f(i32 0)
; call: @f(i32 3)
; call: @f(i32 4)
; call: @f(i32 11)
define i32 @f(i32 %n) {
guard:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %guard ], [ %next, %loop ]
  %sum = phi i32 [ 0, %guard ], [ %mixed, %loop ]
  %mixed = xor i32 %sum, %i
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ 0, %guard ], [ %mixed, %loop ]
  ret i32 %result
}

; becomes:
define i32 @f(i32 %n) {
guard:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop.pre, label %done
loop.pre:
  %v21 = and i32 %n, -4
  %v24 = icmp ne i32 %v21, 0
  br i1 %v24, label %loop.25, label %loop
loop.25:
  %i.26 = phi i32 [ %next.50, %loop.46 ], [ 0, %loop.pre ]
  %sum.27 = phi i32 [ %mixed.49, %loop.46 ], [ 0, %loop.pre ]
  %mixed.28 = xor i32 %sum.27, %i.26
  %next.29 = add i32 %i.26, 1
  br label %loop.32
loop.32:
  %mixed.35 = xor i32 %mixed.28, %next.29
  %next.36 = add i32 %i.26, 2
  br label %loop.39
loop.39:
  %mixed.42 = xor i32 %mixed.35, %next.36
  %next.43 = add i32 %i.26, 3
  br label %loop.46
loop.46:
  %mixed.49 = xor i32 %mixed.42, %next.43
  %next.50 = add i32 %i.26, 4
  %unrolled = icmp ne i32 %next.50, %v21
  br i1 %unrolled, label %loop.25, label %loop.rest
loop.rest:
  %rest = and i32 %n, 3
  %v57 = icmp ne i32 %rest, 0
  br i1 %v57, label %loop, label %done
loop:
  %i = phi i32 [ 0, %loop.pre ], [ %next, %loop ], [ %v21, %loop.rest ]
  %sum = phi i32 [ 0, %loop.pre ], [ %mixed, %loop ], [ %mixed.49, %loop.rest ]
  %mixed = xor i32 %sum, %i
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ 0, %guard ], [ %mixed, %loop ], [ %mixed.49, %loop.rest ]
  ret i32 %result
}
