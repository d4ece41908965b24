# Start-up code and the few routines that Rx cannot express. See host.py for the words of rx.host.
.intel_syntax noprefix

_start:
    mov r13, rsp                    # 49 89 e5
    lea r12, [rip + rx.host]        # 4c 8d 25 00 00 00 00
# Map a stack of the promised size, whatever the one that we were given.
    mov eax, 9                      # b8 09 00 00 00
    movabs rdi, 1 << 37             # 48 bf 00 00 00 00 20 00 00 00
    mov rsi, [r12 + 80]             # 49 8b 74 24 50
    mov edx, 3                      # ba 03 00 00 00
    mov r10d, 0x4022                # 41 ba 22 40 00 00
    or r8, -1                       # 49 83 c8 ff
    xor r9d, r9d                    # 45 31 c9
    syscall                         # 0f 05
    test rax, rax                   # 48 85 c0
    js .Lrefused                    # 78 33
    lea rsp, [rax + rsi]            # 48 8d 24 30
    mov [r12 + 72], rsp             # 49 89 64 24 48
# Make each system call that the launcher listed: signal handlers, the second filter, the clock.
    lea rbx, [rip + rx.setup]       # 48 8d 1d 00 00 00 00
.Lsetup:
    mov rax, [rbx]                  # 48 8b 03
    test rax, rax                   # 48 85 c0
    jz .Lrun                        # 74 25
    mov rdi, [rbx + 8]              # 48 8b 7b 08
    mov rsi, [rbx + 16]             # 48 8b 73 10
    mov rdx, [rbx + 24]             # 48 8b 53 18
    mov r10, [rbx + 32]             # 4c 8b 53 20
    add rbx, 40                     # 48 83 c3 28
    syscall                         # 0f 05
    test rax, rax                   # 48 85 c0
    jz .Lsetup                      # 74 dd
.Lrefused:
    mov edi, 125                    # bf 7d 00 00 00
    jmp .Lexit                      # e9 e7 00 00 00
.Lrun:
    mov rdi, [r13]                  # 49 8b 7d 00
    lea rsi, [r13 + 8]              # 49 8d 75 08
    xor ebp, ebp                    # 31 ed
    call rx.start                   # e8 00 00 00 00
    ud2                             # 0f 0b

# rx.syscall(number, a, b, c, d, e, f). The numbers are RISC-V's, so that one runtime serves both.
rx.syscall:
    mov eax, edi                    # 89 f8
    mov rdi, rsi                    # 48 89 f7
    mov rsi, rdx                    # 48 89 d6
    mov rdx, rcx                    # 48 89 ca
    mov r10, r8                     # 4d 89 c2
    mov r8, r9                      # 4d 89 c8
    cmp eax, 93                     # 83 f8 5d
    je .Lfinish                     # 74 59
    sub eax, 63                     # 83 e8 3f
    cmp eax, 222 - 63               # 3d 9f 00 00 00
    jne .Lcall                      # 75 0a
    mov r9, [rsp + 8]               # 4c 8b 4c 24 08
    mov eax, 9                      # b8 09 00 00 00
.Lcall:
    syscall                         # 0f 05
    ret                             # c3

# The handler of every signal: note what happened and where, then finish.
rx.signal:
    lea rbx, [rip + rx.host]        # 48 8d 1d 00 00 00 00
    mov [rbx + 96], rdi             # 48 89 7b 60
    mov eax, [rsi + 8]              # 8b 46 08
    mov [rbx + 104], rax            # 48 89 43 68
    mov rax, [rsi + 16]             # 48 8b 46 10
    mov [rbx + 112], rax            # 48 89 43 70
    mov eax, [rsi + 24]             # 8b 46 18
    mov [rbx + 120], rax            # 48 89 43 78
    mov rax, [rdx + 168]            # 48 8b 82 a8 00 00 00
    mov [rbx + 128], rax            # 48 89 83 80 00 00 00
    mov rax, [rdx + 160]            # 48 8b 82 a0 00 00 00
    mov [rbx + 136], rax            # 48 89 83 88 00 00 00
    mov edi, 101                    # bf 65 00 00 00
# Under the launcher, stop the clock and report rx.host and the output that is still buffered.
.Lfinish:
    lea rbx, [rip + rx.host]        # 48 8d 1d 00 00 00 00
    cmp qword ptr [rbx + 88], 0     # 48 83 7b 58 00
    je .Lexit                       # 74 59
    mov ebp, edi                    # 89 fd
    mov eax, 228                    # b8 e4 00 00 00
    mov edi, 1                      # bf 01 00 00 00
    lea rsi, [rbx + 160]            # 48 8d b3 a0 00 00 00
    syscall                         # 0f 05
    mov rax, [rbx + 176]            # 48 8b 83 b0 00 00 00
    test rax, rax                   # 48 85 c0
    jz .Lreport                     # 74 13
    mov rsi, [rax + 56]             # 48 8b 70 38
    mov rdx, [rax + 40]             # 48 8b 50 28
    sub rdx, rsi                    # 48 29 f2
    mov [rbx + 56], rsi             # 48 89 73 38
    mov [rbx + 64], rdx             # 48 89 53 40
.Lreport:
    mov eax, 1                      # b8 01 00 00 00
    mov edi, 3                      # bf 03 00 00 00
    mov rsi, rbx                    # 48 89 de
    mov edx, 184                    # ba b8 00 00 00
    syscall                         # 0f 05
    mov eax, 1                      # b8 01 00 00 00
    mov rsi, [rbx + 56]             # 48 8b 73 38
    mov rdx, [rbx + 64]             # 48 8b 53 40
    syscall                         # 0f 05
    mov edi, ebp                    # 89 ef
.Lexit:
    mov eax, 60                     # b8 3c 00 00 00
    syscall                         # 0f 05

# rx.call(a, b, c, function)
rx.call:
    jmp rcx                         # ff e1

# rx.capture(words): the caller's return address and frame, by DWARF number, for the stack walker.
rx.capture:
    mov rax, [rsp]                  # 48 8b 04 24
    mov [rdi], rax                  # 48 89 07
    mov [rdi + 48], rbp             # 48 89 6f 30
    lea rax, [rsp + 8]              # 48 8d 44 24 08
    mov [rdi + 56], rax             # 48 89 47 38
    ret                             # c3
