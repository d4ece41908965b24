"""All use of LLVM: x86-64 code for our IR, and LLVM's own pipeline as a second lane."""
