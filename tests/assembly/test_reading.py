"""The language as users meet it: its width, its errors, its limits, its functions and blocks."""

import pytest

from compiler import Options, RunOptions, compile
from compiler.frontend.languages import detect_language, with_target_given
from compiler.support.diagnostics import CannotRunError
from tests.assembly.references import assemble


@pytest.mark.parametrize(
    ("text", "options", "target", "notice"),
    [
        ("ret", Options(), "riscv32", "assembled for RV32"),
        ("ld a0, 0(sp)", Options(), "riscv64", ""),
        ("sext.w a0, a0", Options(), "riscv64", ""),
        ("slli a0, a0, 32", Options(), "riscv64", ""),
        ("li a0, 1 << 40", Options(), "riscv64", ""),
        ("fld fa0, 0(sp) # ld", Options(), "riscv32", "assembled for RV32"),
        ('.attribute arch, "rv64i2p1_m2p0"', Options(), "riscv64", ""),
        ('.attribute 5, "rv32im"', Options(), "riscv32", ""),
        ("ret", Options(target="riscv32"), "riscv32", ""),
        ("ret", with_target_given(Options(), "asm"), "riscv64", ""),
        ('.attribute arch, "rv32im"', Options(xlen=64), "riscv64", "request for RV32 is ignored"),
    ],
)
def test_the_width(text, options, target, notice):
    compilation = compile(text, options, language="asm").check()
    assert compilation.options.target == compilation.code.target == target
    assert [notice in each.message for each in compilation.diagnostics] == [True] * bool(notice)


@pytest.mark.parametrize(
    "text",
    [
        "\t.text\n\t.globl main\nmain:\n\tret\n",
        "main:\n  li a0, 0\n  ret\n",
        "# int main(void), from fn main\n# include the sum\n\n.data\nx: .word 1\n",
        '\t.file\t"a.c"\n\t.option pic\n',
        "f: addi sp,sp,-16",
    ],
)
def test_it_is_told_by_its_text(text):
    assert detect_language(text) == "asm"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("#include <stdio.h>\nint main() { return s\n  .data\n; }", "c"),
        ("#[derive(Clone)]\nstruct A;\nfn main() {}", "rx"),
        ("/*\n .text\n*/\nfn main() {}", "rx"),
        ("; .text\ndefine void @f() {\nentry:\n ret void\n}", "llvm"),
    ],
)
def test_other_languages_are_not_taken_for_it(text, language):
    assert detect_language(text) == language


ERRORS = [
    ("ad a0, a0, a1", "there is no instruction `ad`", "did you mean"),
    ("addi a0, a0", "`addi` takes 3 operands, not 2", "`addi rd, rs, imm`"),
    ("addi a0 a0 1", "takes 3 operands", "commas"),
    ("addi a0, a0, a1", "`addi` needs a number here, not `a1`", ""),
    ("addi a0, a0, 2048", "2048 is out of range: `addi` takes -2048 to 2047", "`li`"),
    ("sw a0, -2049(sp)", "-2049 is out of range", ""),
    ("mul a0, a0, 2", "needs an integer register here, not `2`", "`li`"),
    ("add a0, a8, a1", "there is no register `a8`", ""),
    ("lw a0, 4(t7)", "there is no register `t7`", ""),
    ("lw a0, a1", "`a1` is a register", "`0(a0)`"),
    ("fadd.d a0, fa0, fa1", "needs a float register", ""),
    ("slli a0, a0, 64", "takes 0 to 31", ""),
    ("ld a0, 0(sp)", "RV32 does not have `ld`", "the target is riscv32"),
    ("lui a0, %lo(main)", "`lui` cannot take `%lo`", "`%hi`"),
    ("addi a0, a0, %pcrel_lo(main)", "needs the label of an `auipc`", ""),
    ("li a0, main", "`main` is an address", "`la`"),
    ("li a0, SIZE", "`SIZE` is not defined", ""),
    ("li a0, 1 / 0", "divides by zero", ""),
    ("li a0, 089", "not an integer", "octal"),
    ("beqz a0, mian", "there is no label `mian`", "`main`"),
    ("j .Lnone", "there is no label `.Lnone`", ""),
    ("j 1f", "no label `1:` below", ""),
    ("j 1b", "no label `1:` above", ""),
    ("main: nop", "`main` is already defined at line 1", ""),
    (".data; nop", "cannot hold code", "`.text`"),
    (".data; x: .word 0; .text; call x", "not code to jump to", ""),
    (".bss; .word 1", "holds only zeros", ""),
    (".byte 256", "does not fit in 1 byte", ""),
    (".byte 1; nop", "not at a multiple of 4", "`.balign 4`"),
    ('.string "abc', "no closing quote", ""),
    (".wrod 1", "there is no directive `.wrod`", "`.word`"),
    (".balign 3", "a power of two", ""),
    (".equ a, b; .equ b, a", "defined by itself", ""),
    (".rept 2", "has no `.endr`", ""),
    (".endm", "has no `.macro`", ""),
    ("/* nop", "has no `*/`", ""),
    ("c.addi a0, 1", "there is no instruction", "compressed"),
    ("movl $1, %eax", "there is no instruction", "RISC-V"),
    ('.include "other.s"', "cannot read a file", ""),
    ('.incbin "other.s"', "cannot read a file", ""),
    (".data; .zero 1 << 40", "over the limit of 268,435,456 bytes of data", ""),
    (".zero 1 << 30", "over the limit of 16,777,216", ""),
    (".zero -1", "cannot make -1 items", ""),
    (".data; .rept 1 << 50; .word 1; .endr", "over the limit", ""),
    (".data; .rept 1 << 22; .word main; .endr", "repeated addresses", ""),
    (".rept 1 << 50; nop; .endr", "limit of 200,000 statements", ""),
    (".rept 9999; .rept 9999; nop; .endr; .endr", "limit of 200,000 statements", ""),
    (".macro m; m; .endm; m", "nest deeper than the limit of 100", ""),
    (r".macro m a; m \a\a\a\a; .endm; m x", "characters", ""),
    ("la a0, 1f; 1: jr a0; " * 1001, "limit of 1,000,000 targets", ""),
    (".section .init_array; .zero 1 << 27", "over the limit of 65,536 entries", ""),
    (".align 40", "a power of two, up to 65,536", ""),
    (f"li a0, {'(' * 600}1", "limit of 500 tokens", ""),
]


@pytest.mark.parametrize(("line", "message", "hint"), ERRORS, ids=[each[0][:30] for each in ERRORS])
def test_an_error_has_its_line_and_its_cause(line, message, hint):
    compilation = compile(f"main: nop\n\n  {line}\n", Options(target="riscv32"), language="asm")
    (error,) = compilation.diagnostics
    assert (error.span.line, message in error.message, hint in error.help) == (3, True, True), error


@pytest.mark.parametrize(
    "text",
    [
        '.ascii "' + '\\"' * 200_000,
        'li a0, "' + '\\"' * 200_000,
        ".macro m a; .endm; m " + "-" * 500_000 + "1" + " " * 500_000 + "1",
        ".data; x: .rept 20000; .word x" + " + y - y" * 100 + "; .endr; y:",
        "".join(f".set e{n}, {' + '.join(f'f{n}.{m}' for m in range(50))}\n" for n in range(50))
        + "".join(f".set f{n}.{m}, x - x2\n" for n in range(50) for m in range(50))
        + f".set all, {' + '.join(f'e{n}' for n in range(50))}; .data\n"
        + ".word all\n" * 5000
        + "x: x2:",
        ".data; .fill 0xffffffffffffffff, 0",
    ],
    ids=["string", "operand", "argument", "repetition", "symbols", "nothing"],
)
def test_text_that_would_take_minutes_if_any_of_it_were_read_again_and_again(text):
    compilation = compile(text, language="asm")
    assert compilation.failure is None
    assert compilation.ok == ('"' not in text and ".macro" not in text)


def test_equates_that_each_new_label_undoes_are_refused(monkeypatch):
    monkeypatch.setattr("compiler.frontend.assembly.program._MOST_LOOKUPS", 1000)
    total = f".set all, {' + '.join(f'u{n}' for n in range(100))}; .data\n"
    labels = "".join(f".word all; u{n}:\n" for n in range(100))
    (error,) = compile(total + labels, language="asm").diagnostics
    assert "looked up more than the limit of 1,000 times" in error.message


def test_a_jump_to_no_label_draws_a_warning():
    (warning,) = assemble("main: j dnoe\ndone: j printlnInt; j puts; tail qsort").diagnostics
    assert (warning.severity, warning.span.line) == ("warning", 1)
    assert "there is no label `dnoe`" in warning.message
    assert "`done`" in warning.help


def test_all_wrong_instructions_are_reported_together():
    compilation = compile("main: mov a0, a1\nnop\nadd a0\n", language="asm")
    assert [each.span[:2] for each in compilation.diagnostics] == [(1, 7), (3, 1)]


def test_it_has_no_other_machine():
    refused = compile("main: ret", Options(target="x86_64"), language="asm")
    assert "cannot be assembled for x86-64" in refused.diagnostics[0].message
    for engine in ("interp", "native"):
        with pytest.raises(CannotRunError, match="runs only on `sim`"):
            assemble("main: ret").run(b"", RunOptions(engine=engine))


def test_a_symbol_that_nothing_defines_is_named_with_its_line():
    with pytest.raises(CannotRunError, match=r"`prnt` \(line 2\)"):
        assemble("main: nop\n call prnt").run()


def test_running_off_the_end_is_a_fault_at_the_last_line():
    result = assemble("main: nop\n li a0, 0").run()
    assert (result.outcome, result.line, "code's end" in result.message) == ("fault", 2, True)


FUNCTIONS = """
helper: add a0, a0, a2
    ret
main:   li a0, 3
loop:   beqz a0, done
    li a2, -1
    jal helper
    j loop
done:   la t0, cases
    lw t0, (t0)
    jr t0
one:    tail helper
two:    ret
unused: ret
    .data
cases:  .word one, two
"""


def test_functions_blocks_and_what_calls_read():
    helper, main, unused = assemble(FUNCTIONS, 32).trace.listings("asm")
    assert [helper.name, main.name, unused.name] == ["helper", "main", "unused"]
    labels = {block.id: block.label for block in main.blocks}
    assert {b.label: [(labels[e.target], e.label) for e in b.edges] for b in main.blocks} == {
        ".Lline4": [("loop", "")],
        "loop": [("done", "true"), (".Lline6", "false")],
        ".Lline6": [("loop", "")],
        "done": [("one", "table"), ("two", "table")],
        "one": [],
        "two": [],
    }
    call = next(row for row in main.rows() if row.text == "jal helper")
    assert (call.span.line, call.defs, call.uses) == (7, ("ra", "a0"), ("a0", "a2"))
