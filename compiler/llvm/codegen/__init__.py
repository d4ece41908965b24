"""LLVM's code generator as stages, and what we read of its assembly and objects."""
