# Right, but slow: every variable lives in the frame.
	.attribute arch, "rv32im"
	.text
	.globl main
square:
	addi sp, sp, -16
	sw a0, 12(sp)
	lw t0, 12(sp)
	lw t1, 12(sp)
	mul a0, t0, t1
	addi sp, sp, 16
	ret
main:
	addi sp, sp, -16
	sw ra, 12(sp)
	call getInt
	sw a0, 8(sp)
	sw zero, 4(sp)
.Lnext:
	lw a0, 8(sp)
	blez a0, .Ldone
	call square
	lw t0, 4(sp)
	add t0, t0, a0
	sw t0, 4(sp)
	lw t0, 8(sp)
	addi t0, t0, -1
	sw t0, 8(sp)
	j .Lnext
.Ldone:
	lw a0, 4(sp)
	call printlnInt
	lw ra, 12(sp)
	addi sp, sp, 16
	li a0, 0
	ret
