"""What the web process and a worker say to each other: MessagePack, each after its length.

A worker has handled untrusted text, so its answers are only ever decoded as these plain types.
"""

import struct

import msgspec
from msgspec import Struct

from app.limits import ServerLimits
from app.service.compiled import CompileRequest
from compiler.targets import TargetName
from compiler.toolchain.libraries import Library
from compiler.trace.chunks import ChunkId
from compiler.trace.manifest import Manifest, Stage

LENGTH = struct.Struct("<I")
RECEIPT = struct.Struct("<i")  # from the zygote, for a new worker's sockets: its process id, or 0
PAUSE, RESUME = b"p", b"r"  # to the zygote, on a worker's lifeline


class CompileTask(Struct, tag=True):
    request: CompileRequest
    limits: ServerLimits


class BitcodeTask(Struct, tag=True):
    bitcode: bytes
    limits: ServerLimits


class Load(Struct):
    """The compilation, for a worker that does not hold it yet."""

    request: CompileRequest
    limits: ServerLimits
    trace: bytes


class JobTask(Struct, tag=True):
    module: str
    name: str
    parameter: bytes
    load: Load | None


class Rehearsal(Struct, tag=True):
    """For a worker that waits for its compilation. It has no answer."""

    with_clang: bool = False  # as the last compilation was
    llvm_target: TargetName | None = None  # if that took LLVM's pipeline


class Began(Struct, tag=True):
    key: str


class Recorded(Struct, tag=True):
    """The trace has grown: of its stages, the first `kept` stay and `stages` follow."""

    head: Manifest  # without its stages
    kept: int
    stages: list[Stage]
    chunks: dict[ChunkId, bytes]


class Done(Struct, tag=True):
    result: bytes = b""
    provisional: bool = False  # it depends on the machine's load, so another try may differ
    over_memory: bool = False  # the worker has grown large, and should not be used again


class Failed(Struct, tag=True):
    message: str
    refused: bool = False  # the request is at fault, not the compiler
    out_of_memory: bool = False
    awaits: Library | None = None  # the job can be tried again once this is built


Task = CompileTask | JobTask | BitcodeTask
Answer = Began | Recorded | Done | Failed

TASKS: msgspec.msgpack.Decoder[Task | Rehearsal] = msgspec.msgpack.Decoder(Task | Rehearsal)
ANSWERS: msgspec.msgpack.Decoder[Answer] = msgspec.msgpack.Decoder(Answer)


def frame(message: Task | Rehearsal | Answer) -> bytes:
    body = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(body)) + body
