"""A run names each breach of the calling convention, and says nothing of correct code."""

import pytest

from tests.assembly.references import assemble

pytestmark = pytest.mark.parametrize("bits", [32, 64])


def run(bits, body, others="", stdin=b""):
    """The body is on line 2 onward, and the other functions follow it after one more line."""
    text = (
        f"main: addi sp, sp, -64; SAVE ra, 56(sp)\n{body}\n"
        f"LOAD ra, 56(sp); addi sp, sp, 64; li a0, 0; ret\n{others}"
    )
    save, load = ("sw", "lw") if bits == 32 else ("sd", "ld")
    return assemble(text.replace("SAVE", save).replace("LOAD", load), bits, trace=False).run(stdin)


NOTICES = {
    "callee-saved": (
        "call f",
        "f: li s3, 1\n ret",
        "line 5: `f` returns without restoring the callee-saved register `s3`,"
        " which it changed at line 4.",
    ),
    "a float": ("call f", "f: li t0, 1; fcvt.d.w fs2, t0; ret", "register `fs2`"),
    "in main": ("li s1, 5", "", "line 3: `main` returns without restoring"),
    "at a tail call": ("call f", "f: li s1, 9\n li a0, 10; tail putchar", "line 5: `f` returns"),
    "sp": (
        "call f; addi sp, sp, 16",
        "f: addi sp, sp, -16; ret",
        "line 4: `f` returns without restoring `sp`: it is 16 bytes below its value on entry.",
    ),
    "caller-saved": (
        "li t1, 1\n call f\n add a0, t1, t1",
        "f: ret",
        "line 4: `main` reads the caller-saved register `t1` after the call at line 3,",
    ),
    "caller-saved, by way of memory": (
        "li a2, 1; call f\n sw a2, 0(sp); call f\n lw a0, 0(sp); beqz a0, 1f; 1:",
        "f: ret",
        "line 3: `main` reads the caller-saved register `a2` after the call at line 2,",
    ),
    "a result in another register, printed": (
        "call f\n mv a0, t0\n call print_i32",
        "f: li t0, 3; ret",
        "line 3: `main` reads the caller-saved register `t0` after the call at line 2,",
    ),
    "misaligned": (
        "addi sp, sp, -4; call f; addi sp, sp, 4",
        "f: ret",
        "line 2: the stack is misaligned",
    ),
    "a branch": (
        "lw t0, 8(sp)\n addi t0, t0, 1; bltz t0, 1f; 1:",
        "",
        "line 3: `t0` decides this branch, but comes from memory that was never written,"
        " loaded at line 2.",
    ),
    "a register": (
        "beqz t4, 1f; 1:",
        "",
        "line 2: `t4` decides this branch, but was never written.",
    ),
    "an address": (
        "andi t0, s5, 4; add t0, t0, sp\n sw zero, (t0)",
        "",
        "line 3: `t0` decides this address, but comes from `s5`, which was never written.",
    ),
    "a frame that was given up": (
        "call f; call g",
        "f: sw zero, -4(sp); ret\ng: lw t0, -4(sp); beqz t0, 1f; 1: ret",
        "line 5: `t0` decides this branch",
    ),
    "half of a word": ("sh zero, (sp); lw t0, (sp); beqz t0, 1f; 1:", "", "decides this branch"),
    "malloc": ("li a0, 9000; call malloc; lw t0, 2000(a0); beqz t0, 1f; 1:", "", "this branch"),
    "memcpy": (
        "sw zero, (sp); mv a0, sp; addi a1, sp, 8; li a2, 4; call memcpy\n"
        "lw t0, (sp); beqz t0, 1f; 1:",
        "",
        "line 3: `t0` decides this branch",
    ),
    "a system call": ("li a0, 1; mv a1, sp; li a2, 1; li a7, 64; ecall", "", "this system call"),
    "the status": ("LOAD ra, 56(sp); lw a0, (sp); addi sp, sp, 64; ret", "", "the exit status"),
}


@pytest.mark.parametrize("name", NOTICES)
def test_a_notice(name, bits):
    body, others, expected = NOTICES[name]
    result = run(bits, body, others)
    assert result.outcome == "exit", result.message
    assert [expected in notice for notice in result.notices] == [True], result.notices


FORMAT = '.data; format: .string "%d %s %f\\n"; text: .string "x"'
FAULTS = {
    "misaligned": ("li a0, 1; addi sp, sp, -8\n call println_i32", 3, "`sp` is 8 past"),
    "caller-saved": ("li t0, 1; call get_i32\n add a0, a0, t0", 3, "register `t0` after the call"),
    "a copy that is printed": ("li a1, 1; call get_i32\n mv a0, a1\n call print_i32", 3, "`a1`"),
    "no result": (
        "la a0, text + 1; call print\n call print_i32",
        3,
        "`a0` after the call at line 2",
    ),
    "never written": ("lw a0, (sp)\n call println_i32", 3, "argument `a0` comes from memory"),
    "a string": ("li t0, 65; sb t0, (sp); mv a0, sp; call println", 2, "points to memory"),
    "printf": ("la a0, format; li a1, 1; la a2, text; call printf", 2, "was never written"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault(name, bits):
    body, line, expected = FAULTS[name]
    result = run(bits, body, FORMAT, b"7")
    assert (result.outcome, result.exit_code, result.line, result.stdout) == (
        "fault",
        101,
        line,
        "",
    )
    assert result.message.startswith(f"line {line}: ")
    assert expected in result.message


def test_a_return_address_that_was_not_saved(bits):
    result = run(
        bits, "call f", "f: call g\n beqz a0, 1f; li a0, 0; ret\n1: call exit\ng: li a0, 1; ret"
    )
    assert result.notices == [
        "line 5: `f` returns to the wrong place: it did not restore `ra`,"
        " which the call at line 4 overwrote."
    ]


@pytest.mark.parametrize(("callee", "notices"), [("getchar", 0), ("g", 1)])
def test_a_return_that_would_loop_for_ever_ends_the_run(bits, callee, notices):
    result = run(bits, "call f", f"f: call {callee}\n ret\ng: ret")
    assert (result.outcome, result.line, len(result.notices)) == ("fault", 5, notices)
    assert "did not restore `ra`, which the call at line 4 overwrote" in result.message


CORRECT = {
    "a result left in the callee's frame": (
        "call f; lw a0, -4(sp); call print_i32",
        "f: addi sp, sp, -16; sw zero, 12(sp); addi sp, sp, 16; ret",
    ),
    "saving everything": ("call f; SAVE t0, (sp); mv t1, a3; call f; LOAD t0, (sp)", "f: ret"),
    "restored by arithmetic": ("call f", "f: addi s1, s1, 1; addi s1, s1, -1; ret"),
    "a result in two registers": ("call f; beq a0, a1, 1f; 1:", "f: li a0, 1; li a1, 2; ret"),
    "an argument that is the result": ("li a0, 1; call f; beqz a0, 1f; 1:", "f: ret"),
    "a bit field": (
        "lw t0, (sp); andi t0, t0, -8; ori t0, t0, 5; sw t0, (sp); lbu t0, (sp)\n"
        "slli t0, t0, 5; andi t0, t0, 255; beqz t0, 1f; 1:",
        "",
    ),
    "a store before the frame is made": (
        "call f",
        "f: SAVE ra, -8(sp); addi sp, sp, -16; call getchar; addi sp, sp, 16; LOAD ra, -8(sp); ret",
    ),
    "input from the kernel": (
        "li a0, 0; mv a1, sp; li a2, 1; li a7, 63; ecall; lbu a0, (sp); call putchar",
        "",
    ),
    "calloc": ("li a0, 99; li a1, 99; call calloc; lw t0, 400(a0); beqz t0, 1f; 1:", ""),
    "__rx_alloc": ("li a0, 8; li a1, 4; call __rx_alloc; sw zero, 4(a0)", ""),
    "a jump to exit": ("li s1, 1; li a0, 0; j exit", ""),
    "a compiler that knows its callee": (
        "li t1, 1; call f; beqz t1, 1f; 1:",
        'f: li t0, 0; ret; .ident "GCC: 12"',
    ),
}


@pytest.mark.parametrize("name", CORRECT)
def test_no_breach(name, bits):
    result = run(bits, *CORRECT[name], stdin=b"7")
    assert (result.outcome, result.exit_code, result.notices) == ("exit", 0, []), result.message


def test_even_a_compiler_may_not_count_on_what_its_callee_wrote(bits):
    result = run(bits, "li t0, 1; call f; beqz t0, 1f; 1:", 'f: li t0, 0; ret; .ident "GCC: 12"')
    assert ["register `t0` after the call" in notice for notice in result.notices] == [True]


def test_a_breach_is_named_once_and_not_blamed_on_the_callers(bits):
    loop = "li t0, 100; 1: sw t0, (sp); call f; lw t0, (sp); addi t0, t0, -1; bnez t0, 1b"
    result = run(bits, loop, "f: addi s1, s1, 1; ret")
    assert [notice[:11] for notice in result.notices] == ["line 4: `f`"]
    assert result.profile.lines[4] == 200
