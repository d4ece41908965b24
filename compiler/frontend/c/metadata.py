"""Reads clang's debug metadata in full, which only the debugger needs, and the types in it."""

import re
from collections.abc import Iterator
from functools import cache

from compiler.frontend import variables as shown
from compiler.frontend.llvm_ir.tokens import bare_name
from compiler.frontend.variables import Bytes, Field, SourceType

Node = dict[str, str]

_DEFINITION = re.compile(r"(?m)^(!\d+) = (?:distinct )?!(.*)")
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,()]*)')
_QUALIFIERS = {"const_type": "const ", "volatile_type": "volatile "}
_POINTERS = {"pointer_type": "*", "reference_type": "&", "rvalue_reference_type": "&&"}
_RECORDS = {"structure_type": "struct", "class_type": "class", "union_type": "union"}
_DEFAULT_ARGUMENTS = re.compile(r", std::(?:allocator|char_traits)<[^<>]*(?:<[^<>]*> ?)?> ?")
_VOID = SourceType("void", 0)


class Metadata:
    def __init__(self, text: str, pointer_bytes: int, is_c: bool) -> None:
        self._texts: dict[str, str] = dict(_DEFINITION.findall(text))
        self._pointer, self._is_c = pointer_bytes, is_c
        self.node, self.type = cache(self._parse), cache(self._describe)

    def _parse(self, ref: str) -> Node:
        """Its fields as they are written, and under `kind` a name such as `DISubprogram`."""
        kind, _, text = self._texts.get(ref, "").partition("(")
        fields = {k: bare_name(v) if v[:1] == '"' else v for k, v in _FIELD.findall(text)}
        return {**fields, "kind": kind, "tag": fields.get("tag", "").removeprefix("DW_TAG_")}

    def _elements(self, node: Node) -> list[Node]:
        return [*map(self.node, re.findall(r"!\d+", self._texts.get(node.get("elements", ""), "")))]

    def _base(self, node: Node) -> SourceType:
        return self.type(node.get("baseType", ""))

    def _describe(self, ref: str) -> SourceType:
        node = self.node(ref)
        tag, name, size = node["tag"], node.get("name", ""), int(node.get("size", 0)) // 8
        if node["kind"] == "DIBasicType":
            return _scalar(name, size, node.get("encoding", "").removeprefix("DW_ATE_"))
        if node["kind"] == "DISubroutineType":
            return SourceType("function", 0)
        if tag in _POINTERS:
            return self._pointer_type(node)
        if tag == "array_type":
            return self._array(node)
        if tag == "enumeration_type":
            names = {int(each["value"]): each["name"] for each in self._elements(node)}
            is_signed = any(value < 0 for value in names)
            title = f"{'enum ' * self._is_c}{name}".strip() or "enum"
            return shown.Scalar(title, size, "signed" if is_signed else "unsigned", names)
        if tag in _RECORDS:
            return self._record(node, name, size)
        if tag == "ptr_to_member_type" or not node["kind"]:
            return SourceType("pointer to member", size) if tag else _VOID
        base = self._base(node)  # under a typedef or a qualifier
        renamed = type(base).__new__(type(base))
        qualified = _QUALIFIERS.get(tag, "") * (not isinstance(base, shown.Pointer)) + base.name
        vars(renamed).update(vars(base), name=name or qualified)
        return renamed

    def _pointer_type(self, node: Node) -> SourceType:
        target, sign = self._base(node), _POINTERS[node["tag"]]
        name = f"{target.name}{'' if target.name.endswith('*') else ' '}{sign}"
        to_code = target.name == "function" or self._is_function(node)
        wrapper = "" if sign == "*" or to_code else "{}"
        shows = target if target.size else None
        return shown.Pointer(name, self._pointer, lambda: shows, wrapper, to_code)

    def _is_function(self, node: Node) -> bool:
        node = self.node(node.get("baseType", ""))
        while node["tag"] == "typedef":
            node = self.node(node.get("baseType", ""))
        return node["kind"] == "DISubroutineType"

    def _array(self, node: Node) -> SourceType:
        type_ = self._base(node)
        stem, suffix = type_.name, ""
        for subrange in reversed(self._elements(node)):
            count = subrange.get("count", "")
            suffix = f"[{count if count.isdigit() else ''}]{suffix}"
            type_ = _array_of(type_, int(count) if count.isdigit() else None, stem + suffix)
        return type_

    def _record(self, node: Node, name: str, size: int) -> SourceType:
        keyword = _RECORDS[node["tag"]]
        title = f"{keyword} {name}".strip() if self._is_c or not name else _short(name)
        if "DIFlagFwdDecl" in node.get("flags", "") and not name.startswith("basic_string<char,"):
            return SourceType(title, size)
        fields = cache(lambda: [*self._fields(node, 0)])
        if self.node(node.get("scope", "")).get("name") == "__1":
            if name.startswith("basic_string<char,"):
                return self._string()
            if name.startswith("vector<") and not name.startswith("vector<bool,"):
                return self._vector(node, title, size)
        return shown.Record(title, size, fields, "{", "}")

    def _fields(self, record: Node, start: int) -> Iterator[Field]:
        """Those of its bases and of its nameless members count as its own."""
        for member in self._elements(record):
            bit, name = int(member.get("offset", 0)), member.get("name", "")
            flags, inner = member.get("flags", ""), self.node(member.get("baseType", ""))
            if member["tag"] not in ("member", "inheritance") or re.search("Static|Virtual", flags):
                continue
            if not name:
                while inner["tag"] == "typedef":
                    inner = self.node(inner["baseType"])
                yield from self._fields(inner, start + bit // 8)
            elif "DIFlagBitField" in flags:
                bits = range(bit % 8, bit % 8 + int(member.get("size", 0)))
                yield Field(name, start + bit // 8, self._base(member), bits)
            elif not name.startswith(("_vptr$", "__padding")):
                yield Field(name, start + bit // 8, self._base(member))

    def _vector(self, node: Node, name: str, size: int) -> SourceType:
        """libc++ keeps a pointer to the first element and one past the last."""
        word = self._pointer

        @cache
        def element() -> SourceType:
            begin = next(self._fields(node, 0)).type
            return (begin.target() if isinstance(begin, shown.Pointer) else None) or _VOID

        def extent(vector: Bytes) -> tuple[Bytes, int]:
            length = vector.number(word, word) - vector.number(0, word)
            return vector.follow(0), length // (element().size or 1)

        return shown.Sequence(name, size, element, extent, "{}")

    def _string(self) -> SourceType:
        """In libc++ the lowest bit says whether the text is on the heap, or in the object."""
        word = self._pointer

        def extent(string: Bytes) -> tuple[Bytes, int]:
            first = string.number(0, 1)
            if first & 1:
                return string.follow(2 * word), string.number(word, word)
            return string.at(1), first >> 1

        byte = shown.Scalar("char", 1, "byte")
        return shown.Sequence("string", 3 * word, lambda: byte, extent, '""')


def _short(name: str) -> str:
    return _DEFAULT_ARGUMENTS.sub("", name.replace("std::__1::", "std::")).replace("std::", "")


def _scalar(name: str, size: int, encoding: str) -> SourceType:
    if encoding in ("signed_char", "unsigned_char") and name == "char":
        return shown.Scalar(name, size, "byte", signed=encoding == "signed_char")
    if encoding in ("float", "boolean"):
        return shown.Scalar(name, size, "float" if encoding == "float" else "bool")
    if encoding.startswith(("signed", "unsigned", "UTF")):
        return shown.Scalar(name, size, "signed" if encoding.startswith("signed") else "unsigned")
    return SourceType(name, size)


def _array_of(element: SourceType, length: int | None, name: str) -> SourceType:
    if length is None or not element.size:  # its size is only known at run time
        return SourceType(name, 0)
    is_text = isinstance(element, shown.Scalar) and element.kind == "byte"
    brackets = '""' if is_text else "{}"
    size = length * element.size
    return shown.Sequence(name, size, lambda: element, lambda b: (b, length), brackets, is_text)
