"""From optimised IR to IR that a code generator takes: vectors, other types, then roots."""
