; passes: mem-forward
; done: this address has not been written since
; declined: the store to %b may have changed it
; call: @f(i32 1, i1 true)
; call: @f(i32 0, i1 false)
%S = type { [4 x i32], i32 }

define internal i32 @apart(ptr %a, ptr %b) {
entry:
  store i32 1, ptr %a
  store i32 2, ptr %b
  %seen = load i32, ptr %a
  ret i32 %seen
}

define internal i32 @aliased(ptr %a, ptr %b) {
entry:
  store i32 1, ptr %a
  store i32 2, ptr %b
  %seen = load i32, ptr %a
  ret i32 %seen
}

define i32 @f(i32 %i, i1 %c) {
entry:
  %s = alloca %S
  %x = alloca i32
  %y = alloca i32
  %count = getelementptr %S, ptr %s, i32 0, i32 1
  store i32 5, ptr %count
  br i1 %c, label %more, label %join
more:
  store i32 6, ptr %count
  br label %join
join:
  %item = getelementptr [4 x i32], ptr %s, i32 0, i32 %i, !inarray !{}
  store i32 9, ptr %item
  %p = call i32 @apart(ptr %x, ptr %y)
  %q = call i32 @apart(ptr %y, ptr %x)
  %r = call i32 @aliased(ptr %x, ptr %x)
  %n = load i32, ptr %count
  %sum = add i32 %n, %r
  ret i32 %sum
}

; becomes:
%S = type { [4 x i32], i32 }

define internal i32 @apart(ptr %a, ptr %b) {
entry:
  store i32 1, ptr %a
  store i32 2, ptr %b
  ret i32 1
}

define internal i32 @aliased(ptr %a, ptr %b) {
entry:
  store i32 1, ptr %a
  store i32 2, ptr %b
  %seen = load i32, ptr %a
  ret i32 %seen
}

define i32 @f(i32 %i, i1 %c) {
entry:
  %s = alloca %S
  %x = alloca i32
  %y = alloca i32
  %count = getelementptr %S, ptr %s, i32 0, i32 1
  store i32 5, ptr %count
  br i1 %c, label %more, label %join
more:
  store i32 6, ptr %count
  br label %join
join:
  %n.22 = phi i32 [ 5, %entry ], [ 6, %more ]
  %item = getelementptr [4 x i32], ptr %s, i32 0, i32 %i, !inarray !{}
  store i32 9, ptr %item
  %p = call i32 @apart(ptr %x, ptr %y)
  %q = call i32 @apart(ptr %y, ptr %x)
  %r = call i32 @aliased(ptr %x, ptr %x)
  %sum = add i32 %n.22, %r
  ret i32 %sum
}
