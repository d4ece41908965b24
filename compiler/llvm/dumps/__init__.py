"""Reads what LLVM prints between its passes, and gives the rows lasting ids."""
