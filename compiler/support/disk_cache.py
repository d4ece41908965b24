"""Keeps what one version of the compiler always makes the same, such as the runtime, on disk.

The disk is only ever a shortcut: a cache that is missing, damaged or cannot be written costs one
more compilation. Processes that race each write a file of their own and rename it into place.
"""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from isal import isal_zlib  # the format of zlib, written three times as fast
from platformdirs import user_cache_path

from compiler.support.fingerprint import version

_T = TypeVar("_T")

# How many files of each kind are kept. Most small ones are of other versions. Visitors cause the
# large ones, which must neither fill the disk nor push the small ones out.
_KEPT_FILES = {".cache": 64, ".large": 16}


def kept_on_disk(name: str, type_: type[_T], make: Callable[[], _T], *, large: bool = False) -> _T:
    name = f"{name}-{version()}.{'large' if large else 'cache'}"
    directories = cache_directories()
    for directory in directories:
        with suppress(OSError, zlib.error, msgspec.DecodeError):
            data = zlib.decompress((directory / name).read_bytes())
            return msgspec.msgpack.decode(data, type=type_)
    value = make()
    for directory in directories:
        with suppress(OSError):
            _store(directory, name, isal_zlib.compress(msgspec.msgpack.encode(value)))
            break
    return value


def cache_directories() -> list[Path]:
    """The user's cache, then a private directory among the temporary files."""
    directories = []
    with suppress(OSError, RuntimeError, KeyError):  # an account without a home
        directories.append(user_cache_path("phiscope"))
    with suppress(OSError, AttributeError):
        private = Path(tempfile.gettempdir()) / f"phiscope-{os.getuid()}"
        private.mkdir(mode=0o700, exist_ok=True)
        # We would run what is in there, so nobody else may be able to write it.
        status = private.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            directories.append(private)
    return [directory for directory in directories if directory.is_absolute()]


def _store(directory: Path, name: str, data: bytes) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    kind = Path(name).suffix
    with tempfile.NamedTemporaryFile(dir=directory, suffix=kind, delete=False) as file:
        file.write(data)
    os.replace(file.name, directory / name)
    with suppress(OSError):  # another process may be tidying too
        by_age = sorted(directory.glob(f"*{kind}"), key=lambda path: path.stat().st_mtime)
        for path in by_age[: -_KEPT_FILES[kind]]:
            path.unlink()
