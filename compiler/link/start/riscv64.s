# Start-up code and the few routines that Rx cannot express. See host.py for the words of rx.host.
.option norelax

_start:
    lui t0, %hi(rx.host)            # b7 02 00 00
    addi t0, t0, %lo(rx.host)       # 93 82 02 00
# Map a stack of the promised size, whatever the one that we were given.
    li a0, 1                        # 13 05 10 00
    slli a0, a0, 37                 # 13 15 55 02
    ld a1, 80(t0)                   # 83 b5 02 05
    li a2, 3                        # 13 06 30 00
    li a3, 0x4022                   # b7 46 00 00 9b 86 26 02
    li a4, -1                       # 13 07 f0 ff
    li a5, 0                        # 93 07 00 00
    li a7, 222                      # 93 08 e0 0d
    ecall                           # 73 00 00 00
    add t1, a0, a1                  # 33 03 b5 00
    sd t1, 72(t0)                   # 23 b4 62 04
    ld a0, 0(sp)                    # 03 35 01 00
    addi a1, sp, 8                  # 93 05 81 00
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
    sd ra, 0(a0)                    # 23 30 15 00
    sd sp, 16(a0)                   # 23 38 25 00
    sd s0, 64(a0)                   # 23 30 85 04
    sd s1, 72(a0)                   # 23 34 95 04
    sd s2, 144(a0)                  # 23 38 25 09
    sd s3, 152(a0)                  # 23 3c 35 09
    sd s4, 160(a0)                  # 23 30 45 0b
    sd s5, 168(a0)                  # 23 34 55 0b
    sd s6, 176(a0)                  # 23 38 65 0b
    sd s7, 184(a0)                  # 23 3c 75 0b
    sd s8, 192(a0)                  # 23 30 85 0d
    sd s9, 200(a0)                  # 23 34 95 0d
    sd s10, 208(a0)                 # 23 38 a5 0d
    sd s11, 216(a0)                 # 23 3c b5 0d
    ret                             # 67 80 00 00
