"""All use of LLVM: x86-64 code for our IR, and LLVM's own pipeline as a second lane."""

from compiler.llvm.lane import compile_lane
from compiler.llvm.own_lane import generate
from compiler.llvm.tasks import verify_text

__all__ = ["compile_lane", "generate", "verify_text"]
