; passes: unroll,cfg-clean
; done: completely: it runs 3 iterations
; call: @f(i32 2)
; call: @f(i32 50)

define i32 @f(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %latch ]
  %value = phi i32 [ %x, %entry ], [ %grown, %latch ]
  %grown = mul i32 %value, %i
  %large = icmp sgt i32 %grown, 60
  br i1 %large, label %done, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %grown
}

; becomes:
define i32 @f(i32 %x) {
entry:
  %large = icmp sgt i32 %x, 60
  br i1 %large, label %done, label %latch
latch:
  %grown.20 = mul i32 %x, 2
  %large.21 = icmp sgt i32 %grown.20, 60
  br i1 %large.21, label %done, label %latch.17
latch.17:
  %grown.30 = mul i32 %x, 6
  %large.31 = icmp sgt i32 %grown.30, 60
  br label %done
done:
  %grown.36 = phi i32 [ %x, %entry ], [ %grown.20, %latch ], [ %grown.30, %latch.17 ]
  ret i32 %grown.36
}
