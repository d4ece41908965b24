#! title = "A broken calling convention"
#! summary = "Assembly as input. Press Run: it names the line that makes the factorial wrong."
#! group = "Back end"
#! order = 260
#! stdin = "5"
#! view = { tab = "run", function = "factorial" }

# Meant to print n!, but it prints 1. To mend it, save s1 beside ra.
    .attribute arch, "rv32im"
    .text
    .globl main
main:
    addi sp, sp, -16
    sw   ra, 12(sp)
    la   a0, answer
    call print
    call get_i32
    call factorial
    call println_i32
    lw   ra, 12(sp)
    addi sp, sp, 16
    li   a0, 0
    ret

factorial:
    addi sp, sp, -16
    sw   ra, 12(sp)
    mv   s1, a0             # n must outlive the call below
    li   t0, 1
    ble  a0, t0, base
    addi a0, a0, -1
    call factorial
    mul  a0, a0, s1
    j    done
base:
    li   a0, 1
done:
    lw   ra, 12(sp)
    addi sp, sp, 16
    ret

    .section .rodata
answer:
    .string "n! = "
