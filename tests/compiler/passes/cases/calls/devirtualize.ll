; passes: devirtualize
; done: calls @square directly
; call: @f(ptr @squares, i32 5)
; call: @f(ptr @unseen, i32 5)
@squares = constant { ptr } { ptr @square }
@unseen = global { ptr } { ptr @line }

define internal i32 @square(i32 %side) {
entry:
  %area = mul i32 %side, %side
  ret i32 %area
}

define internal i32 @line(i32 %length) {
entry:
  ret i32 0
}

define i32 @f(ptr %table, i32 %size) {
entry:
  %method = load ptr, ptr %table
  %area = call i32 %method(i32 %size)
  ret i32 %area
}

; becomes:
@squares = constant { ptr } { ptr @square }
@unseen = global { ptr } { ptr @line }

define internal i32 @square(i32 %side) {
entry:
  %area = mul i32 %side, %side
  ret i32 %area
}

define internal i32 @line(i32 %length) {
entry:
  ret i32 0
}

define i32 @f(ptr %table, i32 %size) {
entry:
  %method = load ptr, ptr %table
  %is.target = icmp eq ptr %method, @square
  br i1 %is.target, label %direct, label %other
direct:
  %area.13 = call i32 @square(i32 %size)
  br label %called
other:
  %area = call i32 %method(i32 %size)
  br label %called
called:
  %area.15 = phi i32 [ %area.13, %direct ], [ %area, %other ]
  ret i32 %area.15
}
