"""Indexes the standard library without parsing it.

Its files keep to a layout: an item starts at the left margin, and a member of an `impl` or trait
four spaces in. So a regular expression finds every name, and an item's text is parsed only when a
program first needs it. What has been worked out lasts for the process.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from importlib.resources import files
from typing import NamedTuple

from compiler.frontend.rx import tree
from compiler.frontend.rx.definitions import (
    AdtDef,
    Alias,
    AssociatedType,
    ConstDef,
    Definition,
    Function,
    Impl,
    Module,
    Trait,
)
from compiler.frontend.rx.desugar import parse_library
from compiler.frontend.rx.desugar.repeated import repeated_impls
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.collect import given
from compiler.frontend.rx.semantics.crate import Crate
from compiler.frontend.rx.semantics.impl_index import BLANKET
from compiler.frontend.rx.semantics.scopes import Namespace, Scope
from compiler.support.diagnostics import START, Diagnostic
from compiler.support.limits import DEFAULT_LIMITS

_KEYWORDS = r"(?:const )?fn|const|static|struct|enum|type|trait|impl|mod|use"
_START = (
    r"^(?P<attributes>(?:INDENT#\[.*\n)*)INDENT"
    rf"(?P<pub>pub )?(?P<kind>{_KEYWORDS})\b ?(?P<name>\w*)"
)
_ITEM = re.compile(_START.replace("INDENT", ""), re.MULTILINE)
_MEMBER = re.compile(_START.replace("INDENT", "    "), re.MULTILINE)
_NOT_A_STRUCT_VALUE = re.compile(r"[^;(]*\{")
_BRACKET = re.compile(r"->|[<>]")
_DERIVES = re.compile(r"derive\((.*?)\)")
_SELF_TYPE = re.compile(r"[&\[(]|(?:\w+::)*(\w+)")
_PARAMETER = re.compile(r"(?:^<|, )(\w+)(?:: (\w+))?")
_TRAIT = re.compile(r"(?:\w+::)*(\w+)")

_NAMES_OF_KEYS = {BLANKET: "T", "&": "Ref", "[": "Slice", "(": "Tuple", "dyn": "Dyn", "fn": "Fn"}
_KINDS: dict[str, type[Definition]] = {
    **dict.fromkeys(("fn", "const fn"), Function),
    **dict.fromkeys(("const", "static"), ConstDef),
    **dict.fromkeys(("struct", "enum"), AdtDef),
    "type": Alias,
}


class LibraryError(Exception):
    """An error in the library's text is a bug of ours, never the program's."""


class _Strict(Report):
    def add(self, error: Diagnostic) -> None:
        raise LibraryError(f"line {error.span.line}: {error.message} ({error.help})")


class _Text(NamedTuple):
    """One item's."""

    match: re.Match[str]
    text: str
    line: int


@cache
def library() -> Crate:
    crate = Crate(_Strict(None), DEFAULT_LIMITS)
    sources = [*_sources(), ("repeated", repeated_impls())]
    for name, text in sorted(sources, key=lambda source: source[0] != "intrinsics"):
        _index(text, _module(crate.root.contents, name), 1)
    return crate


def _sources() -> Iterator[tuple[str, str]]:
    """A file is a module, and so are all the files of a folder."""
    for entry in sorted((files("compiler.frontend.rx") / "library").iterdir(), key=str):
        for file in sorted(entry.iterdir(), key=str) if entry.is_dir() else [entry]:
            if file.name.endswith(".rx"):
                yield entry.name.removesuffix(".rx"), file.read_text("utf-8")


def _module(outer: Scope, name: str) -> Scope:
    found = outer.tables["types"].get(name)
    if not isinstance(found, Module):
        item = tree.Item(START, name=tree.Name(START, name))
        is_public = name not in ("intrinsics", "dialect")
        found = outer.tables["types"][name] = Module(name, lambda: item, outer, is_public)
        found.contents = Scope(outer.crate, None, found)
    return found.contents


def _split(pattern: re.Pattern[str], text: str, line: int) -> Iterator[_Text]:
    matches, counted = list(pattern.finditer(text)), 0
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        yield _Text(match, text[counted : following.start() if following else None], line)


def _index(source: str, scope: Scope, first_line: int) -> None:
    crate = scope.crate
    for found in _split(_ITEM, source, first_line):
        match, text, line = found
        kind, name, is_public = match["kind"], match["name"], bool(match["pub"])
        rest = text[match.end("kind") - match.start() :]
        if kind == "use":
            _imports(text, scope)
        elif kind == "mod":
            inner = re.sub(r"(?m)^    ", "", rest[rest.index("{") + 1 : rest.rindex("}")])
            _index(inner, _module(scope, name), line + match["attributes"].count("\n"))
        elif kind == "trait":
            _trait(found, scope)
        elif kind == "impl":
            impl = _Written(found, scope, rest.partition("\n")[0])
            crate.impls.add(impl.trait, impl.key, impl)
        else:
            items = cache(partial(parse_library, text, line))
            definition = _KINDS[kind](name, partial(_first, items), scope, is_public)
            _enter(definition, "values" if isinstance(definition, Function | ConstDef) else "types")
            if (
                kind == "struct"
                and not _NOT_A_STRUCT_VALUE.match(rest)
                and name not in ("Box", "Vec", "String")
            ):
                _enter(definition, "values")
            for names in _DERIVES.findall(match["attributes"]):
                for trait in names.split(", "):
                    crate.impls.add(trait, name, _Derived(trait, items, scope))


def _first(items: Callable[[], list[tree.Item]]) -> tree.Item:
    return items()[0]


def _enter(definition: Definition, namespace: Namespace) -> None:
    scope = definition.outer
    scope.tables[namespace][definition.name] = definition
    if scope.module.name not in ("rx", "dialect"):
        scope.crate.everything.tables[namespace].setdefault(definition.name, definition)
    if isinstance(definition, Trait):
        scope.crate.traits[definition.name] = definition


def _imports(text: str, scope: Scope) -> None:
    for item in parse_library(text):
        assert isinstance(item, tree.UseItem)
        scope.imports.setdefault(item.name.text, []).append(item)


def _trait(found: _Text, scope: Scope) -> None:
    name, is_public = found.match["name"], bool(found.match["pub"])
    trait = Trait(name, partial(_header_item, found), scope, is_public)
    trait.members = _members(trait, found, are_public=True)
    _enter(trait, "types")
    for member in trait.members:
        scope.crate.traits_by_member.setdefault(member, []).append(trait)


class _Written(Impl):
    def __init__(self, found: _Text, scope: Scope, header: str) -> None:
        self._found = found
        self.trait, self.key, self.marker = _header(header)
        name = _NAMES_OF_KEYS.get(self.key, self.key)
        super().__init__(name, partial(_header_item, found), scope, True)
        self.is_derived = False

    @cached_property
    def members(self) -> dict[str, Definition]:  # type: ignore[override]
        return _members(self, self._found, are_public=bool(self.trait))


def _header_item(found: _Text) -> tree.Item:
    """An `impl` or trait without its members."""
    first = _MEMBER.search(found.text)
    return parse_library(f"{found.text[: first.start()]}}}" if first else found.text, found.line)[0]


def _members(owner: Impl | Trait, found: _Text, *, are_public: bool) -> dict[str, Definition]:
    def read(member: _Text) -> tree.Item:
        [item] = parse_library(f"{owner.KIND} {owner.name} {{\n{member.text}\n}}", member.line - 1)
        assert isinstance(item, tree.ImplItem | tree.TraitItem)
        return item.items[0]

    members: dict[str, Definition] = {}
    for member in _split(_MEMBER, found.text.partition("\n}")[0], found.line):
        kind, name = _KINDS[member.match["kind"]], member.match["name"]
        if kind is Alias and isinstance(owner, Trait):
            kind = AssociatedType
        is_public = are_public or bool(member.match["pub"])
        members[name] = added = kind(name, partial(read, member), owner.outer, is_public, owner)
        if isinstance(added, Function) and "{" in member.text:
            added.is_required = False  # or checking an `impl Iterator` would parse every adaptor
    return members


def _header(line: str) -> tuple[str, str, str]:
    """From what follows `impl`: the trait's name, the type's key, and a blanket's marker."""
    generics, depth = "", 0
    for bracket in _BRACKET.finditer(line) if line.startswith("<") else ():
        depth += {"<": 1, ">": -1}.get(bracket[0], 0)
        if not depth:
            generics, line = line[: bracket.end()], line[bracket.end() :]
            break
    trait, _, owner = line.strip().rpartition(" for ")
    named, start = _TRAIT.match(trait), _SELF_TYPE.match(owner)
    assert start, line
    key = start[1] or start[0]
    params = dict(_PARAMETER.findall(generics))
    return named[1] if named else "", BLANKET if key in params else key, params.get(key, "")


class _Derived(Impl):
    """An `impl` that a `#[derive]` in the library stands for."""

    def __init__(self, trait: str, items: Callable[[], list[tree.Item]], scope: Scope) -> None:
        def read() -> tree.Item:
            impls = (item for item in items() if isinstance(item, tree.ImplItem))
            return next(impl for impl in impls if impl.trait and impl.trait.name == trait)

        super().__init__(trait, read, scope, True)

    @cached_property
    def members(self) -> dict[str, Definition]:  # type: ignore[override]
        return {
            item.name.text: Function(item.name.text, given(item), self.outer, True, self)
            for item in self.item.items
        }
