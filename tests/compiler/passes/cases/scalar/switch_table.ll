; passes: switch-table
; done: the 5 cases only choose constants
; call: @days(i32 0)
; call: @days(i32 2)
; call: @days(i32 5)
; call: @days(i32 6)
define i32 @days(i32 %month) {
entry:
  switch i32 %month, label %other [ i32 1, label %long  i32 2, label %short  i32 3, label %long  i32 4, label %usual  i32 5, label %long ]
long:
  br label %join
short:
  br label %join
usual:
  br label %join
other:
  br label %join
join:
  %days = phi i32 [ 31, %long ], [ 28, %short ], [ 30, %usual ], [ 0, %other ]
  ret i32 %days
}

; becomes:
@days.table = internal constant [5 x i32] [i32 31, i32 28, i32 31, i32 30, i32 31]

define i32 @days(i32 %month) {
entry:
  %position = sub i32 %month, 1
  %listed = icmp ult i32 %position, 5
  br i1 %listed, label %lookup, label %other
lookup:
  %cell = getelementptr [5 x i32], ptr @days.table, i32 0, i32 %position
  %days.20 = load i32, ptr %cell
  br label %join
other:
  br label %join
join:
  %days = phi i32 [ 0, %other ], [ %days.20, %lookup ]
  ret i32 %days
}
