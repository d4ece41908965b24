"""From text to a syntax tree: the lexer and the parser."""
