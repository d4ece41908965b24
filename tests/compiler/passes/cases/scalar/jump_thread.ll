; passes: jump-thread,cfg-clean
; done: always goes to %no coming from %entry
; call: @f(i32 -1)
; call: @f(i32 5)
; call: @f(i32 50)

define i32 @f(i32 %x) {
entry:
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %right, label %join
right:
  %small = icmp slt i32 %x, 10
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %small, %right ]
  %twice = add i32 %x, %x
  br i1 %both, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 %twice
}

; becomes:
define i32 @f(i32 %x) {
entry:
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %right, label %join.16
join.16:
  %twice.18 = add i32 %x, %x
  br label %no
right:
  %small = icmp slt i32 %x, 10
  %twice = add i32 %x, %x
  br i1 %small, label %yes, label %no
yes:
  ret i32 1
no:
  %twice.20 = phi i32 [ %twice, %right ], [ %twice.18, %join.16 ]
  ret i32 %twice.20
}
