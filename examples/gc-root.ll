;! title = "llvm.gcroot against stack maps"
;! summary = "gcroot pins a pointer to a stack slot. A stack map lets it stay in a register."
;! group = "Garbage collection"
;! order = 420
;! shows = ["gc-stackmaps"]
;! view = { tab = "heap", heap = "safepoints", listing = "riscv64", stage = "gc-stackmaps" }

; Two counters live through a loop that makes
; garbage. One is a gcroot: pinned to its slot,
; and loaded again after every call. The other
; is a plain value: the stack map names the
; register that it is in.

define i32 @main() gc "shadow-stack" {
entry:
  %pinned = alloca ptr
  call void @llvm.gcroot(ptr %pinned, ptr null)
  %new = call ptr @rx.alloc(ptr null, i64 4)
  store ptr %new, ptr %pinned
  %plain = call ptr @rx.alloc(ptr null, i64 4)
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %n, %loop ]
  %junk = call ptr @rx.alloc(ptr null, i64 20)
  %n = add i32 %i, 1
  store volatile i32 %n, ptr %junk
  %again = load ptr, ptr %pinned
  store volatile i32 %n, ptr %again
  store volatile i32 %n, ptr %plain
  %more = icmp slt i32 %n, 5000
  br i1 %more, label %loop, label %done

done:
  %last = load volatile i32, ptr %plain
  call void @printlnInt(i32 %last)
  ret i32 0
}

declare void @llvm.gcroot(ptr, ptr)
declare ptr @rx.alloc(ptr, i64)
declare void @printlnInt(i32)
