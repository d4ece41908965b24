; passes: loop-delete
; done: deleted the whole loop %counted
; declined: may never end
; call: @f(i32 4)

define i32 @f(i32 %n) {
entry:
  br label %counted
counted:
  %i = phi i32 [ 0, %entry ], [ %i.next, %counted ]
  %i.next = add i32 %i, 3
  %more = icmp slt i32 %i.next, 1000
  br i1 %more, label %counted, label %doubtful
doubtful:
  %j = phi i32 [ 0, %counted ], [ %j.next, %doubtful ]
  %j.next = add i32 %j, 1
  %again = icmp sle i32 %j.next, %n
  br i1 %again, label %doubtful, label %done
done:
  ret i32 %i.next
}

; becomes:
define i32 @f(i32 %n) {
entry:
  br label %counted
counted:
  br label %doubtful
doubtful:
  %j = phi i32 [ %j.next, %doubtful ], [ 0, %counted ]
  %j.next = add i32 %j, 1
  %again = icmp sle i32 %j.next, %n
  br i1 %again, label %doubtful, label %done
done:
  ret i32 1002
}
