"""The forms that are only text with holes. `rules/` has a file of them for each topic.

A rule is `type = text`, and goes on over indented lines. The type `do` makes it a statement.
`Iter<T>` is any iterator, and `Ends<T>` one that is double-ended and knows its length.

    `T`       a value, of a type that needs no context
    `!T`      a value whose type the context gives, so that its literals need no suffix
    `~T`      the same, if the rule's own type is given
    `&T`      a value that is only borrowed: nothing is assigned while the rule is evaluated
    `mut T`   a place to change, which the other holes do not see
    `|T| U`   a closure; parameters are parted by `;`, and may be `&T`
    `:T`      the type's name
    `?T`      `::<T>`, unless the rule's own type is given
    `%T`      a format specification for the type
    `@name`   the name of a fixed item of items.rs, which the program then has
"""

import re
from pathlib import Path
from typing import NamedTuple

from tests.generator.full.types import Type, parse

HOLE = re.compile(r"`(mut |[!~&:?%@]|\|[^|`]*\| |)([^`]+)`")
_FOLDER = Path(__file__).parent / "rules"


class Rule(NamedTuple):
    result: Type
    text: str

    @property
    def borrows(self):
        return any(
            kind[:1] in ("&", "|", "m") or name.startswith(("Iter<", "Ends<"))
            for kind, name in HOLE.findall(self.text)
        )


def _read(path):
    entries = re.findall(r"^([^#\s].*?) = (.*(?:\n .*)*)", path.read_text(), re.MULTILINE)
    return [Rule(parse(result), re.sub(r"\n +", " ", text)) for result, text in entries]


TOPICS = {path.stem: _read(path) for path in sorted(_FOLDER.glob("*.txt"))}
# Each paragraph is named by the first item in it.
FIXED_ITEMS = {
    re.search(r"(?:fn|struct|enum|trait|mod) (\w+)", text)[1]: text.strip()
    for text in (_FOLDER / "items.rs").read_text().split("\n\n")
}
