"""The compiler's version: a hash of all that decides what it makes of a program."""

from functools import cache
from hashlib import sha256
from importlib import metadata
from pathlib import Path

_SOURCES = ("py", "rx", "s", "c", "h", "ld")  # the compiler, and all that programs are linked with

PLUGIN_SOURCES: dict[Path, bytes] = {}  # `load_plugin` adds each file that it runs


@cache
def _own_digest() -> bytes:
    digest = sha256(" ".join(map(metadata.version, ("llvmlite", "ziglang"))).encode())
    root = Path(__file__).parents[1]  # the whole package
    for path in sorted(path for suffix in _SOURCES for path in root.rglob(f"*.{suffix}")):
        digest.update(path.relative_to(root).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.digest()


def version() -> str:
    return sha256(b"\0".join([_own_digest(), *PLUGIN_SOURCES.values()])).hexdigest()[:16]
