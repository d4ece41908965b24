"""All that knows RV64IM: its instructions, calling convention, frames and encodings."""
