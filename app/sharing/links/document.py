"""What a link stores. Every later version must read every format that was ever written.

Add a field only with a default. For any other change, raise FORMAT and convert in `decode`.
"""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from app.errors import UnavailableError
from app.store.links import StoredLink

FORMAT = 1

_NOT_THE_VIEW = ("c", "example", "step")

Title = Annotated[str, Meta(max_length=200)]
Text = Annotated[str, Meta(max_length=2000)]
# The page's state: `stage`, `against`, `function`, `tab`, `sel`, `stdin` and so on.
View = Annotated[dict[str, Any], Meta(max_length=200)]


class Step(Struct, frozen=True, kw_only=True):
    compilation: str
    view: View
    label: str = ""  # names the view: "main after gvn"
    caption: str = ""
    draft: str | None = None  # the editor's text, if it had moved on from the compilation's


class Link(Struct, frozen=True, kw_only=True):
    """A lecture is a link with several steps."""

    title: str
    description: str
    steps: list[Step]


class Shown(Struct, kw_only=True):
    """What a page shows: its state, with the compilation's id as `c`, and the editor's text."""

    state: dict[str, str]
    source: str | None  # None for the compilation's own, which spares sending a long log again
    caption: Text = ""

    def step(self) -> Step:
        view = {key: value for key, value in self.state.items() if key not in _NOT_THE_VIEW}
        compilation = self.state.get("c", "")
        return Step(compilation=compilation, view=view, caption=self.caption, draft=self.source)


def encode(link: Link) -> StoredLink:
    return StoredLink(FORMAT, msgspec.json.encode(link))


def decode(stored: StoredLink) -> Link:
    if stored.format > FORMAT:
        raise UnavailableError("A newer version of phiscope made this link than this server runs.")
    return msgspec.json.decode(stored.document, type=Link)
