"""A request to compile, and what the web process holds of its answer."""

from dataclasses import dataclass
from hashlib import sha256

import msgspec
from msgspec import Struct

from compiler.support.options import LanguageName, Options
from compiler.trace.chunks import ChunkId, pack, unpack
from compiler.trace.manifest import Failure, Manifest, Trace

BEFORE_STAGES = "start"  # what is blamed for a failure that comes before the first stage


class CompileRequest(Struct, frozen=True, kw_only=True):
    """Links store these for good: add a field only with a default."""

    source: str
    language: LanguageName | None = None  # None: detect it from the text
    options: Options = Options()
    limits: dict[str, float] = {}  # those that the visitor lowered


@dataclass(eq=False)
class Compiled:
    id: str
    request: CompileRequest
    version: str  # of the compiler that made it
    trace: Trace  # it grows until `done`
    done: bool = False
    ahead: int | None = None  # while it waits in the queue, how many tasks go first
    # Why a failure or a limit stopped it, if one did: another try may get further.
    interruption: Failure | None = None
    reproduced: bool = False  # the try before this one was stopped in the same way

    @property
    def manifest(self) -> Manifest:
        return self.trace.manifest

    @property
    def ok(self) -> bool:
        return self.manifest.ok

    def repeats(self, earlier: "Compiled | None") -> bool:
        """Whether both tries were stopped alike, by something that the program may have caused."""
        stop = self.interruption
        if stop is None or earlier is None or stop != earlier.interruption:
            return False
        return stop.stage != BEFORE_STAGES and "[Errno" not in stop.message  # as OSError words it


class _Bundle(Struct):
    manifest: bytes
    chunks: dict[ChunkId, bytes]


def bundle(trace: Trace) -> bytes:
    """A trace in one piece, as it is stored and as it travels to and from workers."""
    chunks = {chunk: trace.chunks[chunk] for chunk in sorted(trace.manifest.chunk_ids())}
    return msgspec.msgpack.encode(_Bundle(pack(trace.manifest)[1], chunks))


def unbundle(data: bytes) -> Trace:
    whole = msgspec.msgpack.decode(data, type=_Bundle)
    return Trace(unpack(whole.manifest, Manifest), whole.chunks)


def digest(*parts: object) -> str:
    """An id for plain data. Fields at their default are left out, so adding one changes no id."""
    return sha256(msgspec.json.encode(_without_defaults(parts), order="sorted")).hexdigest()[:32]


def _without_defaults(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_without_defaults(item) for item in value]
    if isinstance(value, dict):  # only keys that are strings can be sorted
        return {str(key): item for key, item in value.items()}
    if not isinstance(value, Struct):
        return value
    fields = {}
    for field in msgspec.structs.fields(value):
        make_default = field.default_factory
        default = field.default if make_default is msgspec.NODEFAULT else make_default()
        if getattr(value, field.name) != default:
            fields[field.name] = _without_defaults(getattr(value, field.name))
    return fields
