"""Chunks: compressed JSON, named by the hash of the JSON, so that equal data is stored once."""

from hashlib import sha256
from typing import TypeVar

import msgspec
from isal import isal_zlib  # the format of zlib, written three times as fast

_T = TypeVar("_T")

ChunkId = str


def pack(value: object) -> tuple[ChunkId, bytes]:
    text = msgspec.json.encode(value)
    return sha256(text).hexdigest()[:32], isal_zlib.compress(text, 1)


def unpack(chunk: bytes, type_: type[_T]) -> _T:
    return msgspec.json.decode(isal_zlib.decompress(chunk), type=type_)
