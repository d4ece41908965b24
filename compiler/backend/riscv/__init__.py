"""All that knows RV64IMFD: its instructions, calling convention, frames and encodings."""
