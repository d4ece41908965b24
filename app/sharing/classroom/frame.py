"""One step of a room, as it is stored and as followers receive it."""

import zlib
from typing import Any

import msgspec
from msgspec import Struct
from sse_starlette import ServerSentEvent

from app.sharing.questions.poll import Poll
from app.store.rooms import StoredFrame


class Scroll(Struct, frozen=True):
    """How far down each pane is, from 0 to 1, in a step whose state has no `place`."""

    source: float = 0
    view: float = 0


class Panes(Struct, frozen=True):
    """Rendered once, so that followers need ask for nothing."""

    frame: str  # the pipeline, the tabs and the function
    view: str  # the open tab
    history: str  # of the selected value
    heat: dict[str, Any]  # a run's counts
    outcome: dict[str, Any]  # errors and warnings
    verdicts: dict[str, Any] = {}  # the prover's marks on the pipeline


class Frame(Struct, kw_only=True):
    """Rooms outlive an upgrade: add a field only with a default."""

    source: str
    panes: Panes
    state: dict[str, str]
    caption: str = ""
    scroll: Scroll = Scroll()
    faulty: bool = False  # the source has errors, so the panes are of an earlier text
    source_of: str = ""  # the compilation whose source stands for `source`: a long log's
    poll: Poll | None = None  # if the step is a question

    def encode(self) -> bytes:
        return zlib.compress(msgspec.json.encode(self), 1)

    @staticmethod
    def decode(data: bytes) -> "Frame":
        return msgspec.json.decode(zlib.decompress(data), type=Frame)


class Events:
    """A frame as server-sent events, encoded once for all followers."""

    def __init__(self, stored: StoredFrame) -> None:
        fields = msgspec.structs.asdict(Frame.decode(stored.frame))
        self.sequence = stored.sequence
        self.poll: Poll | None = fields["poll"]
        source, source_of = fields.pop("source"), fields.pop("source_of")
        self._parts = (
            event("source", {"of": source_of} if source_of else source),
            event("panes", fields.pop("panes")),
            event("step", {"sequence": stored.sequence, **fields}),
        )
        self._news: dict[int | None, bytes] = {}

    def since(self, earlier: "Events | None") -> bytes:
        """The source and the panes if they differ from `earlier`'s, then the step."""
        key = earlier.sequence if earlier else None
        if key not in self._news:
            known = earlier._parts if earlier else ()
            self._news[key] = b"".join(part for part in self._parts if part not in known)
        return self._news[key]


def event(name: str, data: object) -> bytes:
    return ServerSentEvent(msgspec.json.encode(data).decode(), event=name, sep="\n").encode()
