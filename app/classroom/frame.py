"""One step of a room, as it is stored and as followers receive it."""

import zlib
from hashlib import sha256

import msgspec
from msgspec import Struct
from sse_starlette import ServerSentEvent

from app.store.rooms import StoredFrame


class Scroll(Struct, frozen=True):
    """How far down the presenter has scrolled each pane, from 0 to 1."""

    source: float = 0
    view: float = 0


class Frame(Struct, kw_only=True):
    """Rooms outlive an upgrade: add a field only with a default."""

    source: str
    state: dict[str, str]
    caption: str = ""
    scroll: Scroll = Scroll()
    frame: str = ""  # HTML: the pipeline, the tabs and the function
    view: str = ""  # HTML: the open tab
    history: str = ""  # HTML: the story of the selected value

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
        self.source = event("source", fields.pop("source"))  # sent only when it has changed
        self.source_hash = sha256(self.source).digest()
        self.step = event("step", {"sequence": stored.sequence, **fields})


def event(name: str, data: object) -> bytes:
    return ServerSentEvent(msgspec.json.encode(data).decode(), event=name, sep="\n").encode()
