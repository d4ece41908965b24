; passes: loop-rotate,cfg-clean,sink
; done: they share a test
; done: to the loop's end
; call: @f(i32 0)
; call: @f(i32 1)
; call: @f(i32 9)

define i32 @f(i32 %n) {
entry:
  br label %each
each:
  %sum = phi i32 [ 0, %entry ], [ %more, %kept ]
  %from = phi i32 [ 0, %entry ], [ %next, %kept ]
  br label %find
find:
  %i = phi i32 [ %from, %each ], [ %next, %test ]
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %test, label %done
test:
  %next = add i32 %i, 1
  %odd = trunc i32 %i to i1
  br i1 %odd, label %kept, label %find
kept:
  %more = add i32 %sum, %i
  br label %each
done:
  ret i32 %sum
}
; becomes:
define i32 @f(i32 %n) {
entry:
  %inside.25 = icmp slt i32 0, %n
  br i1 %inside.25, label %test, label %done
find:
  %sum.21 = phi i32 [ %more, %kept ], [ %sum.27, %test ]
  %next = add i32 %i.29, 1
  %inside = icmp slt i32 %next, %n
  br i1 %inside, label %test, label %done
test:
  %sum.27 = phi i32 [ %sum.21, %find ], [ 0, %entry ]
  %i.29 = phi i32 [ %next, %find ], [ 0, %entry ]
  %odd = trunc i32 %i.29 to i1
  br i1 %odd, label %kept, label %find
kept:
  %more = add i32 %sum.27, %i.29
  br label %find
done:
  %sum.28 = phi i32 [ %sum.21, %find ], [ 0, %entry ]
  ret i32 %sum.28
}
