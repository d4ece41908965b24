"""What the passes handle but the RISC-V back end does not yet, and so goes to LLVM's pipeline."""

from compiler.frontend.llvm_ir.tokens import outside_the_subset
from compiler.ir import startup
from compiler.ir.nodes import Module
from compiler.support.diagnostics import START


def refuse_what_the_back_end_lacks(module: Module) -> None:
    for name in startup.LISTS:
        if name in module.globals:
            raise outside_the_subset(f"`@{name}`", START)
