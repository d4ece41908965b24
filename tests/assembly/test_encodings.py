"""Every mnemonic, pseudo-instruction and directive gives the bytes that GNU as gives."""

import random

import pytest

from compiler.backend.riscv.assembler.forms import PSEUDO, REAL
from compiler.backend.riscv.isa import REGISTER_NAMES
from tests.assembly.references import assemble, gnu_difference
from tests.support import needs

pytestmark = [needs("riscv64-linux-gnu-as"), pytest.mark.parametrize("bits", [32, 64])]

# binutils 2.40 lacks `lga`, and a rounding mode for conversions that never round.
NOT_IN_GNU = {("lga", "dl"), ("fcvt.d.s", "DSr"), ("fcvt.d.w", "Dsr"), ("fcvt.d.wu", "Dsr")}
SIGNS = (*"+-*&|^</%", "==", "!=", ">=", "&&", "||", "<<", ">>")


def operand(letter, op, bits, chance):
    integer = chance.choice([*REGISTER_NAMES[:32], "fp", f"x{chance.randrange(32)}"])
    number = chance.choice([-2048, 2047, chance.randrange(-2048, 2048)])
    return {
        **dict.fromkeys("ds", integer),
        **dict.fromkeys("DS", chance.choice([*REGISTER_NAMES[32:], f"f{chance.randrange(32)}"])),
        "m": chance.choice([f"{number}({integer})", f"({integer})", f"%lo(datum+4)({integer})"]),
        "a": f"({integer})",
        "i": chance.choice([str(number), "%lo(datum)", "%lo(0x12fff)"]),
        "h": str(chance.randrange(32 if op.endswith("w") else bits)),
        "u": hex(chance.randrange(1 << 20)),
        "z": str(chance.randrange(32)),
        "l": chance.choice(["start", "1b", "1f", ". + 8"]),
        "r": chance.choice(["rne", "rtz", "rdn", "rup", "rmm", "dyn"]),
        "c": chance.choice(["fflags", "frm", "fcsr", "cycle", "0x340"]),
        "p": chance.choice(["rw", "r", "w", "iorw", "io"]),
    }[letter]


def is_for(op, bits):
    parts = op.split(".")
    is_wide = (
        op in ("ld", "sd", "lwu", "sext.w", "zext.w", "fmv.x.d", "fmv.d.x")
        or (
            len(parts) == 1
            and op.endswith("w")
            and op not in ("lw", "sw", "flw", "fsw")
            and "csr" not in op
        )
        or {"l", "lu"} & {*parts}
        or (op.startswith(("amo", "lr", "sc.")) and parts[1] == "d")
    )
    return bits == 32 if op.startswith("rd") and op.endswith("h") else bits == 64 or not is_wide


def test_every_form_of_every_instruction(bits):
    chance, lines = random.Random(bits), [".data", "datum: .word 1, 2", ".text", "start:"]
    for op, forms in (*REAL.items(), *PSEUDO.items()):
        for form in (*forms, *forms, *forms):
            if is_for(op, bits) and "t" not in form and (op, form) not in NOT_IN_GNU:
                lines.append(f"1: {op} {', '.join(operand(x, op, bits, chance) for x in form)}")
    assert len(lines) > 800
    assert gnu_difference("\n".join([*lines, "1: nop", "nop", "nop"]), bits) == ""


def test_any_constant(bits):
    chance = random.Random(0)
    edges = [
        sign * (1 << n) + d for n in range(bits) for d in (-2049, -1, 0, 2048) for sign in (1, -1)
    ]
    sparse = [chance.getrandbits(n % 40) << n % bits for n in range(300)]
    numbers = [*edges, *sparse, *(chance.getrandbits(bits) for _ in range(300))]
    text = "".join(
        f"li a0, {n % (1 << bits):#x}\nli a1, {n % (1 << bits - 1) * -1}\n" for n in numbers
    )
    assert gnu_difference(text, bits) == ""


def test_any_expression(bits):
    chance = random.Random(bits)

    def expression(depth):
        if not depth:
            return chance.choice(["7", "0x1f", "0b101", "017", "'a'", "N", "(end - start)", "-3"])
        sign = chance.choice(SIGNS)
        right = "3" if sign in ("/", "%", "<<", ">>") else expression(depth - 1)
        text = f"{expression(depth - 1)} {sign} {right}"
        return chance.choice([text, text, f"({text})", f"~({text})", f"!({text})"])

    lines = [".data", ".equ N, 12", "start: .zero 5", "end:"]
    lines += [f".dword {expression(n % 4)}" for n in range(300)]
    assert gnu_difference("\n".join(lines) + "\n", bits) == ""


TEXTS = {
    "data": r"""
        .section .rodata
        text: .ascii "a#b;c", "\n\t\\\"\101\x41\0" ; .asciz "é", "" /* two
        lines */ ; .string "end"  # a comment, "unclosed
        length = . - text
        .byte 255, -128, '#', ';', '\n', ',', length
        .balign 8, 0xAA
        .half 65535, -1; .short 1; .2byte 2
        .p2align 4,,3
        .align 3
        .float 1.5, -0.1, 1e30, 0f2.5; .double 3.141592653589793, -1e-310, inf
        .fill 3, 2, 0x1234; .fill 2, 8, -1; .space 3, 7; .skip 2; .zero 1
        .uleb128 624485; .uleb128 0; .sleb128 -123456; .sleb128 64
        .octa 0x0123456789abcdef0011223344556677
        .data
        table: .word text, text + 3, later - table, . - table, . - table, outside - 4, LATE
        .rept 3
        .word text
        .byte 1
        .endr
        later: .quad -1
        .int table - ., table - .; .half table - ., table - .; .short . - table, . - table
        .fill 0xffffffff, 0
        .equ LATE, 2 * length
        .text
        li a0, length
        addi a0, a0, LATE
        addi a0, a0, 1000%LATE
        lui a0, %hi(later + 4); sw a1, %lo(later + 4)(a0)
    """,
    "symbols that change": """
        .set i, 0
        .rept 4
          addi a0, a0, i * 4
          .set i, i + 1
        .endr
        i = 100
        li a1, i
        .set early, twice + 1; .set twice, 2 + late; .data; .word early; .text
        .set late, 4
        .data; .word early; .text
        1: beqz a0, 1f
        j 1b
        1: bnez a0, 1b
        2: auipc a0, %pcrel_hi(x)
        lw a1, %pcrel_lo(2b)(a0)
        sw a1, %pcrel_lo(2b)(a0)
        "odd name": la a0, "odd name"
        .pushsection .data; x: .word 2b; .popsection
        .section .rodata; .word 1b - x1; x1: .previous
        ADDI a0, a0, 1
    """,
    "macros": r"""
        .macro push register, size=16
          addi sp, sp, -\size
          sw \register, 0(sp)
        .endm
        .macro count n:req, rest:vararg
          .if \n > 1
            count (\n - 1), \rest
          .elseif \n == 1
            .irp r, \rest
              li \r, \n
            .endr
            .exitm
          .else
            unimp
          .endif
          again\@: bnez a\()0, again\@
        .endm
        push ra
        push s0 32
        push s2, ' '
        push size=48, register=s1
        count 3, t0, t1
        .irpc n, 234
          mv a\n, zero
        .endr
        .ifdef nothing; ebreak; .else; nop; .endif
        .ifndef nothing; ecall; .endif
        .ifc a, a; ret; .endif
    """,
    "far branches": """
        back: beq a0, a1, edge
        blt a0, a1, beyond
        bgtu a0, a1, cold
        .fill 1018, 4, 0x13
        edge: nop
        nop
        nop
        bnez a0, back
        beyond: bgez a0, back
        .balign 64
        tail back
        .section .text.unlikely
        cold: j back
    """,
    "a table of distances": """
        lla a0, .Ltable
        .L1: nop
        .L2: ret
        .word .L2 - .L1
        .section .rodata
        .Ltable: .word .L1 - .Ltable, .L2 - .Ltable, .L2 - .L1
    """,
}


@pytest.mark.parametrize("name", TEXTS)
def test_directives(name, bits):
    assert gnu_difference(TEXTS[name], bits) == ""


@pytest.mark.parametrize("name", TEXTS)
def test_the_listing_is_assembly_for_the_same_bytes(name, bits):
    # The listing has all code in one section, and a branch into another section is always long.
    first = assemble(TEXTS[name].replace(".section .text.unlikely", ""), bits)
    second = assemble(first.trace.text("asm"), bits)
    for home in ("rodata", "data"):
        assert first.code.sections.get(home) == second.code.sections.get(home)
    assert first.code.sections["text"].data == second.code.sections["text"].data
