"""Types, paths and literals as a program would write them, for listings."""

from collections.abc import Iterable

from compiler.frontend.rx import tree


def spelled(node: tree.Node) -> str:
    match node:
        case tree.Path():
            return _path(node)
        case tree.PathType():
            return _path(node.path)
        case tree.IntLiteral():
            return f"{node.value}{node.suffix}"
        case tree.RefType():
            return f"&{'mut ' * node.mutable}{spelled(node.inner)}"
        case tree.ArrayType():
            return f"[{spelled(node.inner)}; {spelled(node.length)}]"
        case tree.SliceType():
            return f"[{spelled(node.inner)}]"
        case tree.TupleType():
            return f"({_joined(node.elements)}{',' * (len(node.elements) == 1)})"
        case tree.FnType():
            result = f" -> {spelled(node.returns)}" if node.returns else ""
            return f"fn({_joined(node.params)}){result}"
        case tree.ImplType() | tree.DynType():
            keyword = "impl" if isinstance(node, tree.ImplType) else "dyn"
            return f"{keyword} {_joined(node.bounds, ' + ')}"
        case tree.NeverType():
            return "!"
        case tree.InferType():
            return "_"
        case tree.Constraint():
            bound = f" = {spelled(node.type)}" if node.type else f": {_joined(node.bounds, ' + ')}"
            return node.name + bound
        case tree.FloatLiteral():
            return node.digits + node.suffix
        case tree.BoolLiteral():
            return str(node.value).lower()
        case tree.CharLiteral():
            return repr(node.value)
        case tree.StrLiteral():
            return f'"{repr(node.value)[1:-1]}"'
        case tree.ByteStrLiteral():
            return f'b"{repr(node.value)[2:-1]}"'
    return "…"


def spelled_generics(generics: tree.Generics | None) -> str:
    if not generics or not generics.params:
        return ""
    return f"<{', '.join([param.name for param in generics.params])}>"


def _joined(nodes: Iterable[tree.Node], separator: str = ", ") -> str:
    return separator.join([spelled(node) for node in nodes])


def _path(path: tree.Path) -> str:
    first = path.segments[0]
    if len(path.segments) == 1 and not (path.owner or first.arguments or first.constraints):
        return first.name
    parts = []
    if path.owner:
        trait = f" as {_path(path.trait)}" if path.trait else ""
        parts.append(f"<{spelled(path.owner)}{trait}>")
    for segment in path.segments:
        if segment.arguments or segment.constraints:
            parts.append(f"{segment.name}<{_joined([*segment.arguments, *segment.constraints])}>")
        else:
            parts.append("std" if segment.name == tree.STD else segment.name)
    return "::".join(parts)
