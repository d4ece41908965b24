"""Terms, the memory model, and the solver."""
