"""The SSA intermediate representation: LLVM's, without exceptions or poison."""
