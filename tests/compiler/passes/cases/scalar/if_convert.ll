; passes: if-convert
; done: now chooses
; declined: it chooses 2 values at once
; call: @f(i32 6)
; call: @f(i32 7)
; call: @order(i32 9, i32 2)
define i32 @f(i32 %crc) {
entry:
  %half = lshr i32 %crc, 1
  %odd = trunc i32 %crc to i1
  br i1 %odd, label %feed, label %join
feed:
  %fed = xor i32 %half, 40961
  br label %join
join:
  %next = phi i32 [ %fed, %feed ], [ %half, %entry ]
  ret i32 %next
}

define i32 @order(i32 %a, i32 %b) {
entry:
  %more = icmp sgt i32 %a, %b
  br i1 %more, label %swap, label %join
swap:
  br label %join
join:
  %low = phi i32 [ %b, %swap ], [ %a, %entry ]
  %high = phi i32 [ %a, %swap ], [ %b, %entry ]
  %gap = sub i32 %high, %low
  ret i32 %gap
}

; becomes:
define i32 @f(i32 %crc) {
entry:
  %half = lshr i32 %crc, 1
  %odd = trunc i32 %crc to i1
  %fed = xor i32 %half, 40961
  %next.12 = select i1 %odd, i32 %fed, i32 %half
  br label %join
join:
  %next = phi i32 [ %next.12, %entry ]
  ret i32 %next
}

define i32 @order(i32 %a, i32 %b) {
entry:
  %more = icmp sgt i32 %a, %b
  br i1 %more, label %swap, label %join
swap:
  br label %join
join:
  %low = phi i32 [ %b, %swap ], [ %a, %entry ]
  %high = phi i32 [ %a, %swap ], [ %b, %entry ]
  %gap = sub i32 %high, %low
  ret i32 %gap
}
