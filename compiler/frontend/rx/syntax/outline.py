"""Finds the functions among the tokens by counting braces, and gives each its symbol.

It works on text that will not parse, so the tokens of a faulty program can be shown per function.
"""

from compiler.frontend.rx.syntax.lexer import Token

# The 2026 spellings of the I/O functions, and the symbols that they call.
IO_ALIASES = {"print_i32": "printInt", "println_i32": "printlnInt", "get_i32": "getInt"}
_COMPILER_PREFIXES = ("rx.", "llvm.")
_NAMING = frozenset({"fn", "impl", "trait", "mod"})
_ANGLES = {"<": 1, "<<": 2, ">": -1, ">>": -2}


def owners_of(tokens: list[Token]) -> list[str]:
    """For each token the symbol of the innermost function that holds it, or the empty string."""
    taken = {IO_ALIASES[token.text]: 0 for token in tokens if token.text in IO_ALIASES}
    result: list[str] = []
    owner = prefix = ""
    enclosing: list[tuple[int, str, str]] = []  # the depth of each open item, and what to restore
    depth = 0
    for index, token in enumerate(tokens):
        kind = token.kind
        if kind in _NAMING and (name := _item_name(tokens, index)):
            enclosing.append((depth, owner, prefix))
            path = prefix + name
            if kind == "fn":
                owner = path = unique_symbol(path, taken)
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
    """Empty if the keyword starts a type. An `impl` is called `Type`, or `Type.Trait`."""
    if tokens[keyword].kind != "impl":
        return tokens[keyword + 1].text if tokens[keyword + 1].kind == "name" else ""
    if keyword and tokens[keyword - 1].kind not in ("{", "}", ";", "]"):
        return ""
    names, angles = [""], 0
    for position in range(keyword + 1, len(tokens)):
        token = tokens[position]
        if token.kind in ("{", "}", "where", "impl"):
            break
        angles += _ANGLES.get(token.kind, 0)
        if token.kind == "for" and not angles:
            names.append("")
        elif token.kind == "name" and not angles:
            names[-1] = token.text
    return ".".join([name or "tuple" for name in reversed(names)])


def unique_symbol(path: str, taken: dict[str, int]) -> str:
    if path.startswith(_COMPILER_PREFIXES):
        path = f"_{path}"
    if path in taken:
        taken[path] += 1
        return f"{path}.{taken[path]}"
    taken[path] = 0
    return path
