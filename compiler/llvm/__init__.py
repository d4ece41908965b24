"""All use of LLVM: x86-64 code for our IR, and LLVM's own pipeline as an alternative to ours."""

from compiler.llvm.bitcode import disassemble
from compiler.llvm.bridge.tasks import verify_text
from compiler.llvm.codegen.x86_backend import generate
from compiler.llvm.logs.replay import replay
from compiler.llvm.optimizer.stages import compile_with_llvm

__all__ = ["compile_with_llvm", "disassemble", "generate", "replay", "verify_text"]
