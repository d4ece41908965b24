; passes: loop-rotate,cfg-clean
; done: guards the entry
; call: @f(i32 0)
; call: @f(i32 4)

define i32 @f(i32 %n) {
entry:
  br label %test
test:
  %a = phi i32 [ 1, %entry ], [ %b, %body ]
  %b = phi i32 [ 2, %entry ], [ %a, %body ]
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, %a
  br label %test
done:
  ret i32 %b
}

; becomes:
define i32 @f(i32 %n) {
entry:
  %more.19 = icmp slt i32 0, %n
  br i1 %more.19, label %body, label %done
body:
  %a.21 = phi i32 [ %b.22, %body ], [ 1, %entry ]
  %b.22 = phi i32 [ %a.21, %body ], [ 2, %entry ]
  %i.24 = phi i32 [ %next, %body ], [ 0, %entry ]
  %next = add i32 %i.24, %a.21
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  %b.23 = phi i32 [ %a.21, %body ], [ 2, %entry ]
  ret i32 %b.23
}
