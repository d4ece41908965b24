"""Gives IR text the definitions of `__adddf3` and its relatives that `legalize` would."""

import re

from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.printer import print_ir
from compiler.lower.legalize.soft_float import ROUTINE, define_soft_float

_IN_INTEGERS = re.compile(
    rf"^declare [a-z_ ]*(i\d+ @{ROUTINE.pattern})\((i\d+[a-z ]*(?:, i\d+[a-z ]*)?)\).*",
    re.MULTILINE,
)


def with_soft_float(preamble: str) -> str:
    def define(declaration: re.Match[str]) -> str:
        module = parse_ir(f"declare {declaration[1]}({declaration[2]})")
        if not define_soft_float(module):
            return declaration[0]
        text = print_ir(module)
        return text[text.index("define ") :]

    return _IN_INTEGERS.sub(define, preamble)
