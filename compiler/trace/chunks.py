"""Chunks: compressed JSON, named by the hash of the JSON, so that equal data is stored once."""

import zlib
from hashlib import sha256
from typing import TypeVar

import msgspec

_T = TypeVar("_T")

ChunkId = str


def pack(value: object) -> tuple[ChunkId, bytes]:
    text = msgspec.json.encode(value)
    return sha256(text).hexdigest()[:32], zlib.compress(text, 1)


def unpack(chunk: bytes, type_: type[_T]) -> _T:
    return msgspec.json.decode(zlib.decompress(chunk), type=type_)
