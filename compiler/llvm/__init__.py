"""All use of LLVM: x86-64 code for our IR, and LLVM's own pipeline as an alternative to ours."""

from compiler.llvm.bitcode import disassemble
from compiler.llvm.bridge.process import dismiss
from compiler.llvm.bridge.tasks import verify_text
from compiler.llvm.codegen.x86_backend import generate
from compiler.llvm.logs.replay import replay
from compiler.llvm.optimizer.half_way import code_at_stage
from compiler.llvm.optimizer.offers import offers_for, unused_options
from compiler.llvm.optimizer.stages import check_options, compile_with_llvm
from compiler.llvm.rehearsal import expect_compilation

__all__ = [
    "check_options",
    "code_at_stage",
    "compile_with_llvm",
    "disassemble",
    "dismiss",
    "expect_compilation",
    "generate",
    "offers_for",
    "replay",
    "unused_options",
    "verify_text",
]
