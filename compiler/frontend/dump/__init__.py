"""A log of another compiler's passes, as a language. compiler/llvm/logs turns it into stages."""
