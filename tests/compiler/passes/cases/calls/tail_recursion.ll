; passes: tail-recursion
; done: with an accumulator
; declined: it is not the last thing
; call: @fib(i32 10)

define i32 @fib(i32 %n) {
entry:
  %small = icmp slt i32 %n, 2
  br i1 %small, label %done, label %recurse
recurse:
  %n1 = add i32 %n, -1
  %a = call i32 @fib(i32 %n1)
  %n2 = add i32 %n, -2
  %b = call i32 @fib(i32 %n2)
  %sum = add i32 %a, %b
  br label %done
done:
  %result = phi i32 [ %n, %entry ], [ %sum, %recurse ]
  ret i32 %result
}

; becomes:
define i32 @fib(i32 %n) {
entry:
  br label %again
again:
  %n.17 = phi i32 [ %n, %entry ], [ %n2, %recurse ]
  %accumulator = phi i32 [ 0, %entry ], [ %sum, %recurse ]
  %small = icmp slt i32 %n.17, 2
  br i1 %small, label %done, label %recurse
recurse:
  %n1 = add i32 %n.17, -1
  %a = call i32 @fib(i32 %n1)
  %n2 = add i32 %n.17, -2
  %sum = add i32 %a, %accumulator
  br label %again
done:
  %result = phi i32 [ %n.17, %again ]
  %v20 = add i32 %accumulator, %result
  ret i32 %v20
}
