"""The SSA intermediate representation: LLVM's, restricted to integers and without poison."""
