# `digest` divides by shifting, which rounds a negative number the wrong way.
	.attribute arch, "rv32im"
	.text
	.globl main
fib:
	li t0, 0
	li t1, 1
.Lnext:
	blez a0, .Ldone
	add t2, t0, t1
	mv t0, t1
	mv t1, t2
	addi a0, a0, -1
	j .Lnext
.Ldone:
	mv a0, t0
	ret
digest:
	srai a0, a0, 2
	addi a0, a0, 1
	ret
main:
	addi sp, sp, -16
	sw ra, 12(sp)
	call getInt
	call fib
	neg a0, a0
	call digest
	call printlnInt
	lw ra, 12(sp)
	addi sp, sp, 16
	li a0, 0
	ret
