"""Finds the functions among the tokens by counting braces, and gives each its symbol.

It works on text that will not parse, so the tokens of a faulty program can be shown per function.
"""

from compiler.frontend.rx.syntax.lexer import Token

# The 2026 spellings of the I/O functions, and the symbols that they call.
IO_ALIASES = {"print_i32": "printInt", "println_i32": "printlnInt", "get_i32": "getInt"}
_COMPILER_PREFIXES = ("rx.", "llvm.")


def owners_of(tokens: list[Token]) -> list[str]:
    """For each token the symbol of the innermost function that holds it, or the empty string."""
    taken = {IO_ALIASES[token.text]: 0 for token in tokens if token.text in IO_ALIASES}
    result: list[str] = []
    owner = prefix = ""
    enclosing: list[tuple[int, str, str]] = []  # the depth of each open item, and what to restore
    depth = 0
    for index, token in enumerate(tokens):
        kind = token.kind
        if kind in ("fn", "impl") and (name := _item_name(tokens, index)):
            enclosing.append((depth, owner, prefix))
            path = prefix + name
            if kind == "fn":
                owner = path = _unique(path, taken)
            prefix = f"{path[-200:]}."
        result.append(owner)
        if kind in ("{", "["):
            depth += 1
        elif kind in ("}", "]", ";"):
            depth -= kind != ";"
            if kind != "]" and enclosing and depth <= enclosing[-1][0]:
                _, owner, prefix = enclosing.pop()
    return result


def _item_name(tokens: list[Token], keyword: int) -> str:
    position = keyword + 1
    while tokens[position].kind in ("<", "lifetime", ",", ":", "+", ">"):
        position += 1
    return tokens[position].text if tokens[position].kind == "name" else ""


def _unique(path: str, taken: dict[str, int]) -> str:
    if path.startswith(_COMPILER_PREFIXES):
        path = f"_{path}"
    if path in taken:
        taken[path] += 1
        return f"{path}.{taken[path]}"
    taken[path] = 0
    return path
