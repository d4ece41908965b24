"""Assembly's record for the registry of languages."""

from compiler.frontend.language import Highlighting, Language

_REGISTER = r"(?:zero|ra|[sgtf]p|f?[ast]\d{1,2}|[xf]\d{1,2})"
_DIRECTIVES = "text data bss rodata section globl global file attribute option equ p2align macro"

ASSEMBLY = Language(
    name="asm",
    title="RISC-V assembly",
    suffixes=(".s", ".asm"),
    # A directive, or an instruction and its register. `#` comments may come first, and their words
    # must not pass for another language's, so a run of them counts as part of the sign.
    sign=r"(?:\A(?:[ \t]*+(?:\#(?![ \t]*(?:include[ \t]*[<\"]|define\b)).*)?\n)*+|^)"
    r"(?:[ \t]*+[\w.$]++:(?!:)[ \t]*+\n?)?[ \t]*+"
    rf"(?:\.(?:{_DIRECTIVES.replace(' ', '|')})(?=$|[ \t]++[\w.\"\#]|[ \t]++$)"
    rf"|(?:l[aibhwd]|s[bhwd]|addi?w?|mv)[ \t]++{_REGISTER}[ \t]*+,)",
    assembler="compiler.backend.riscv.assembler:assemble_text",
    highlighting=Highlighting(
        line_comment="#",
        block_comments=True,
        comments_nest=False,
        rules=(
            (r"(?:#|//).*", "comment"),
            (r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^\\])'?""", "string"),
            (r"[\w.$]+:|\.L[\w.$]*|\d+[bf]\b", "labelName"),
            (rf"{_REGISTER}(?![\w.$])", "typeName"),
            (r"\d[\w.]*", "number"),
            (r"[.%@\\][\w.]+", "macroName"),
            # A mnemonic is a word that an operand follows; a symbol, one that an operator does.
            (r"[a-zA-Z][\w.]*(?=[ \t]+[\w.\"\\(])|(?:ret|nop|ecall|ebreak|unimp)\b", "keyword"),
            (r"[\w.$]+", None),
        ),
        lexer="gas",
    ),
    options=("xlen",),
    manual=((r"RV32|RV64", "assembly#the-width"), ("", "assembly#what-it-takes")),
    portable=False,
)
