; Pointers where only IR can keep them: in globals, a byval argument, an array sized at run time,
; a gcroot slot, a returned pair and an end pointer; and a collection behind an indirect call.
%Cell = type { ptr, i32 }
%Holder = type { i64, ptr, i64 }

@cell = constant { ptr, i32, i32, i32, [3 x i32] }
                 { ptr null, i32 0, i32 0, i32 1, [3 x i32] [i32 0, i32 1, i32 8] }, align 8
@list = global ptr null
@table = global [2 x %Holder] zeroinitializer
@hook = global ptr @churn

declare ptr @rx.alloc(ptr, i64)
declare void @printlnInt(i32)
declare void @llvm.gcroot(ptr, ptr)

define ptr @cons(i32 %value, ptr %next) noinline {
  %new = call ptr @rx.alloc(ptr @cell, i64 12)
  store ptr %next, ptr %new
  %field = getelementptr %Cell, ptr %new, i32 0, i32 1
  store i32 %value, ptr %field
  ret ptr %new
}

define void @churn() noinline {
  %a = call ptr @cons(i32 -1, ptr null)
  %b = call ptr @cons(i32 -2, ptr null)
  ret void
}

define void @show(ptr %cell) noinline {
  %field = getelementptr %Cell, ptr %cell, i32 0, i32 1
  %value = load i32, ptr %field
  call void @printlnInt(i32 %value)
  ret void
}

define void @by_value(ptr byval(%Holder) %holder) noinline {
  %field = getelementptr %Holder, ptr %holder, i32 0, i32 1
  %old = load ptr, ptr %field
  %new = call ptr @cons(i32 31, ptr %old)
  store ptr %new, ptr %field
  call void @churn()
  %kept = load volatile ptr, ptr %field
  call void @show(ptr %kept)
  %tail = load ptr, ptr %kept
  call void @show(ptr %tail)
  ret void
}

define void @sized_at_run_time(i32 %count) noinline {
  %before = call ptr @cons(i32 40, ptr null)
  %bytes = alloca i8, i32 %count
  %cells = alloca ptr, i32 %count
  %last = getelementptr ptr, ptr %cells, i32 2
  %new = call ptr @cons(i32 41, ptr null)
  store volatile ptr %new, ptr %last
  store volatile i8 1, ptr %bytes
  call void @churn()
  %kept = load volatile ptr, ptr %last
  call void @show(ptr %before)
  call void @show(ptr %kept)
  ret void
}

; Clang asks for this alignment, which is more than the heap's, and x86-64's moves rely on it.
define void @aligned_at_run_time(ptr byval(%Holder) %holder, i32 %count) noinline {
  %cells = alloca ptr, i32 %count, align 16
  store volatile <2 x i64> zeroinitializer, ptr %cells, align 16
  %last = getelementptr ptr, ptr %cells, i32 2
  %new = call ptr @cons(i32 42, ptr null)
  store volatile ptr %new, ptr %last
  call void @churn()
  %address = ptrtoint ptr %cells to i32
  %low = and i32 %address, 15
  call void @printlnInt(i32 %low)
  %kept = load volatile ptr, ptr %last
  call void @show(ptr %kept)
  %field = getelementptr %Holder, ptr %holder, i32 0, i32 1
  %passed = load ptr, ptr %field
  call void @show(ptr %passed)
  ret void
}

; Once the call has begun, only the callee's copy of the argument leads to the cell.
define void @pass_from_the_heap(i32 %count) noinline {
  %new = call ptr @cons(i32 43, ptr null)
  %bytes = call ptr @rx.alloc(ptr null, i64 24)
  %field = getelementptr %Holder, ptr %bytes, i32 0, i32 1
  store ptr %new, ptr %field
  call void @aligned_at_run_time(ptr byval(%Holder) %bytes, i32 %count)
  ret void
}

; The stack walk must not take this for the runtime's outermost frame.
define void @rx.start() noinline {
  %new = call ptr @cons(i32 44, ptr null)
  call void @churn()
  call void @show(ptr %new)
  ret void
}

define void @forced() noinline gc "shadow-stack" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  call void @churn()
  %new = call ptr @cons(i32 50, ptr null)
  store ptr %new, ptr %slot
  call void @churn()
  %kept = load ptr, ptr %slot
  call void @show(ptr %kept)
  ret void
}

define { ptr, ptr } @pair() noinline {
  %left = call ptr @cons(i32 60, ptr null)
  %half = insertvalue { ptr, ptr } poison, ptr %left, 0
  %right = call ptr @cons(i32 61, ptr null)
  %both = insertvalue { ptr, ptr } %half, ptr %right, 1
  ret { ptr, ptr } %both
}

define ptr @end_of(i64 %bytes) noinline {
  %object = call ptr @rx.alloc(ptr null, i64 %bytes)
  %end = getelementptr i8, ptr %object, i64 %bytes
  %last = getelementptr i32, ptr %end, i32 -1
  store i32 70, ptr %last
  ret ptr %end
}

define void @end_pointer(i64 %bytes) noinline {
  %end = call ptr @end_of(i64 %bytes)
  %other = call ptr @rx.alloc(ptr null, i64 %bytes)
  call void @churn()
  %last = getelementptr i32, ptr %end, i32 -1
  %value = load volatile i32, ptr %last
  call void @printlnInt(i32 %value)
  ret void
}

define i32 @main() {
  %holder = alloca %Holder
  %first = call ptr @cons(i32 10, ptr null)
  store volatile ptr %first, ptr @list
  %second = call ptr @cons(i32 20, ptr null)
  %entry = getelementptr [2 x %Holder], ptr @table, i32 0, i32 1, i32 1
  store volatile ptr %second, ptr %entry

  %third = call ptr @cons(i32 30, ptr null)
  %field = getelementptr %Holder, ptr %holder, i32 0, i32 1
  store ptr %third, ptr %field
  call void @by_value(ptr byval(%Holder) %holder)
  %count = load volatile i32, ptr @count
  call void @sized_at_run_time(i32 %count)
  call void @pass_from_the_heap(i32 %count)
  call void @rx.start()
  call void @forced()

  %both = call { ptr, ptr } @pair()
  %target = load volatile ptr, ptr @hook
  call void %target()
  %left = extractvalue { ptr, ptr } %both, 0
  call void @show(ptr %left)
  %right = extractvalue { ptr, ptr } %both, 1
  call void @show(ptr %right)

  call void @end_pointer(i64 12)
  call void @end_pointer(i64 16)
  call void @end_pointer(i64 2036)
  call void @end_pointer(i64 4088)

  %in_list = load volatile ptr, ptr @list
  call void @show(ptr %in_list)
  %in_table = load volatile ptr, ptr %entry
  call void @show(ptr %in_table)
  ret i32 0
}

@count = global i32 3
