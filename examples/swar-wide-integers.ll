;! title = "Integers that no register holds"
;! summary = "An i128 becomes two words and a carry; an i24 is loaded as three bytes."
;! group = "Vectors"
;! order = 340
;! shows = ["legalize"]
;! view = { stage = "legalize", function = "accumulate" }

@total = global i128 18446744073709551615
@sample = global i24 5

define i128 @accumulate(i128 %sum, ptr %p) noinline {
  %sample = load i24, ptr %p
  %wide = sext i24 %sample to i128
  %more = add i128 %sum, %wide
  ret i128 %more
}

declare void @printlnInt(i32)

define i32 @main() {
  %old = load i128, ptr @total
  %new = call i128 @accumulate(i128 %old, ptr @sample)
  %upper = lshr i128 %new, 64
  %carry = trunc i128 %upper to i32
  call void @printlnInt(i32 %carry)
  ret i32 0
}
