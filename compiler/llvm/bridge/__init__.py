"""The child process that LLVM runs in, and the text that goes to it."""
