"""Attributes. Those that only steer rustc's warnings or documentation are dropped."""

from dataclasses import dataclass, field

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.cursor import CLOSERS
from compiler.frontend.rx.syntax.macros import MacroParser
from compiler.support.diagnostics import Diagnostic

_DIALECT = ("export", "import", "inline", "noinline", "cold", "intrinsic", "absent")
_DROPPED = frozenset(
    """allow warn deny forbid expect doc must_use deprecated non_exhaustive rustfmt clippy feature
    track_caller no_mangle unsafe should_panic ignore crate_type crate_name""".split()  # noqa: SIM905
)
_CONDITIONS = {"test": False, "not(test)": True}
_INLINING = {"always": "inline", "never": "noinline"}


@dataclass
class Annotations:
    derives: list[tree.Name] = field(default_factory=list)
    attributes: tree.Attributes = field(default_factory=list)
    is_compiled: bool = True  # tests are parsed, then left out, as in a build by rustc


class AttributeParser(MacroParser):
    def annotations(self, *, of_item: bool = False) -> Annotations:
        found = Annotations()
        while self.token.kind == "#":
            self.report.not_in(2025, self.advance().span, "attributes")
            is_inner = self.accept("!")
            opener = self.expect("[", "comments start with `//`")
            token = self.advance() if self.token.kind == "unsafe" else self.name()
            name = tree.Name(token.span, token.text)
            if name.text == "derive" and of_item and not is_inner:
                found.derives += self.separated(self.expect("("), self._derive)
            elif self.dialect and name.text in _DIALECT and self.peek().kind != "name":
                argument = ""
                if self.accept("("):
                    argument = self.expect("string").content
                    self.expect(")")
                found.attributes.append((name.text, argument))
            else:
                self.beyond_editions("this attribute", name.span)
                self._attribute(name, found)
            self.close(opener)
        return found

    def _derive(self) -> tree.Name:
        name = self.name()
        while self.accept_beyond_editions("::", "modules"):
            name = self.name()
        return name

    def _attribute(self, name: tree.Name, found: Annotations) -> None:
        start = self.position
        while self.token.kind not in ("]", "end"):
            if self.token.kind in CLOSERS:
                self.skip_brackets()
            else:
                self.advance()
        argument = self.text_since(start).replace(" ", "")[1:-1]
        if name.text == "test":
            found.is_compiled = False
        elif name.text == "cfg" and argument in _CONDITIONS:
            found.is_compiled &= _CONDITIONS[argument]
        elif name.text == "inline":
            if argument in _INLINING:
                found.attributes.append((_INLINING[argument], ""))
        elif name.text in ("cold", "default", "repr"):
            found.attributes.append((name.text, argument))
        elif name.text not in _DROPPED:
            advice = "the only condition is `test`" if name.text == "cfg" else "remove it"
            what = f"`cfg({argument})`" if name.text == "cfg" else f"attribute `{name.text}`"
            self.fail(Diagnostic(f"Rx has no {what}", name.span, help=advice))
