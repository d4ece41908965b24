;! title = "128 additions in one XOR"
;! summary = "A vector of 1-bit lanes, which LLVM adds one lane at a time. Switch SWAR off and run it again."
;! group = "Vectors"
;! order = 300
;! shows = ["swar-find", "swar-legalize"]
;! options = { target = "x86_64" }
;! run = { engine = "native" }
;! view = { stage = "swar-legalize", function = "add" }

; Step through the three swar stages, then Run.

define <128 x i1> @add(<128 x i1> %v1,
                       <128 x i1> %v2) noinline {
  %sum = add <128 x i1> %v1, %v2
  ret <128 x i1> %sum
}

declare void @printlnInt(i32)

define i32 @main() {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi <128 x i1>
      [ zeroinitializer, %entry ], [ %s, %loop ]
  %counter = phi <128 x i1>
      [ zeroinitializer, %entry ], [ %c, %loop ]
  %s = call <128 x i1> @add(
      <128 x i1> %sum, <128 x i1> %counter)
  %c = call <128 x i1> @add(
      <128 x i1> %counter, <128 x i1> splat (i1 -1))
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 7812500
  br i1 %more, label %loop, label %done

done:
  ; Print the result, or the loop may be deleted.
  %parts = bitcast <128 x i1> %s to <4 x i32>
  %total = call i32 @llvm.vector.reduce.add.v4i32(
      <4 x i32> %parts)
  call void @printlnInt(i32 %total)
  ret i32 0
}
