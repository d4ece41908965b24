# Start-up code and the few routines that Rx cannot express. See host.py for the words of rx.host.
.option norelax

_start:
    lui t0, %hi(rx.host)            # b7 02 00 00
    addi t0, t0, %lo(rx.host)       # 93 82 02 00
# Map a stack of the promised size, whatever the one that we were given. It ends just below
# 2 GiB, since large frames compare addresses as signed numbers.
    lui a0, 0x7ff00                 # 37 05 f0 7f
    lw a1, 40(t0)                   # 83 a5 82 02
    sub a0, a0, a1                  # 33 05 b5 40
    li a2, 3                        # 13 06 30 00
    li a3, 0x4022                   # b7 46 00 00 93 86 26 02
    li a4, -1                       # 13 07 f0 ff
    li a5, 0                        # 93 07 00 00
    li a7, 222                      # 93 08 e0 0d
    ecall                           # 73 00 00 00
    add t1, a0, a1                  # 33 03 b5 00
    sw t1, 36(t0)                   # 23 a2 62 02
    lw a0, 0(sp)                    # 03 25 01 00
    addi a1, sp, 4                  # 93 05 41 00
    mv sp, t1                       # 13 01 03 00
    li s0, 0                        # 13 04 00 00
    call rx.start                   # 97 00 00 00 e7 80 00 00
    unimp                           # 73 10 00 c0

# rx.syscall(number, a, b, c, d, e, f)
rx.syscall:
    mv a7, a0                       # 93 08 05 00
    mv a0, a1                       # 13 85 05 00
    mv a1, a2                       # 93 05 06 00
    mv a2, a3                       # 13 86 06 00
    mv a3, a4                       # 93 06 07 00
    mv a4, a5                       # 13 87 07 00
    mv a5, a6                       # 93 07 08 00
    ecall                           # 73 00 00 00
    ret                             # 67 80 00 00

# rx.call(a, b, c, function)
rx.call:
    jr a3                           # 67 80 06 00

# rx.capture(words): the caller's return address and registers, by DWARF number, for the walker.
rx.capture:
    sw ra, 0(a0)                    # 23 20 15 00
    sw sp, 8(a0)                    # 23 24 25 00
    sw s0, 32(a0)                   # 23 20 85 02
    sw s1, 36(a0)                   # 23 22 95 02
    sw s2, 72(a0)                   # 23 24 25 05
    sw s3, 76(a0)                   # 23 26 35 05
    sw s4, 80(a0)                   # 23 28 45 05
    sw s5, 84(a0)                   # 23 2a 55 05
    sw s6, 88(a0)                   # 23 2c 65 05
    sw s7, 92(a0)                   # 23 2e 75 05
    sw s8, 96(a0)                   # 23 20 85 07
    sw s9, 100(a0)                  # 23 22 95 07
    sw s10, 104(a0)                 # 23 24 a5 07
    sw s11, 108(a0)                 # 23 26 b5 07
    ret                             # 67 80 00 00
