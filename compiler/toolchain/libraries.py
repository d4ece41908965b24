"""Builds C's library (musl) and C++'s (libc++) from the toolchain's sources, once for each target.

A library is a folder of archives in the user's cache. It is renamed into place only when whole, and
a lock lets one process build while any others wait. What an interrupted build had compiled stays
in Zig's own cache, from which the next one goes on.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from compiler.support.diagnostics import CannotRunError
from compiler.support.disk_cache import cache_directories
from compiler.support.limits import MIB
from compiler.targets import TARGETS, TargetName
from compiler.toolchain.runner import Command, ToolLimitError, scratch_folder, start

LibraryName = Literal["c", "c++"]

# The environment in which `zig cc` keeps its cache in the folder where it starts.
CACHE_HERE = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), ".")


class _Recipe(NamedTuple):
    driver: str
    archives: tuple[str, ...]  # in the order in which to link them
    objects: range  # how many files Zig's cache has compiled, as the build goes from start to end


_RECIPES: dict[LibraryName, _Recipe] = {
    "c": _Recipe("cc", ("libc.a", "libzigc.a", "libcompiler_rt.a"), range(1060)),
    "c++": _Recipe("c++", ("libc++abi.a", "libc++.a", "libunwind.a"), range(1060, 1146)),
}
_FLAGS = ("-O2", "-s", "-static")
_POLL_SECONDS = 0.25


class Library(NamedTuple):
    name: LibraryName
    target: TargetName

    @property
    def title(self) -> str:
        return f"the {self.name.upper()} library for {TARGETS[self.target].title}"

    def with_prerequisites(self) -> list["Library"]:
        return [self] if self.name == "c" else [Library("c", self.target), self]


# Those that are built ahead of their use. C's come first: they are quicker, and more often needed.
LIBRARIES = tuple(
    Library(name, target)
    for name in _RECIPES
    for target, record in TARGETS.items()
    if not record.linking.library_on_demand
)

Progress = Callable[[Library, float], None]  # told the fraction that is done; 1 only at the end


class LibraryError(CannotRunError):
    """A library could not be built."""


def build(library: Library, on_progress: Progress | None = None) -> None:
    """Returns when the library is ready, whether this process built it or another."""
    for each in library.with_prerequisites():
        if not is_built(each):
            _build_one(each, on_progress or (lambda *_: None))


_obtain: Callable[[Library], None] = build


@contextmanager
def obtained_by(obtain: Callable[[Library], None]) -> Iterator[None]:
    """Have `obtain` called for a missing library, in place of a silent `build`."""
    global _obtain
    before, _obtain = _obtain, obtain
    try:
        yield
    finally:
        _obtain = before


def archives(library: Library) -> list[Path]:
    """All that a program which needs this library is linked with, in order. It may have to wait."""
    needed = library.with_prerequisites()
    if not all(map(is_built, needed)):
        _obtain(library)
    return [path for each in reversed(needed) for path in _paths(each)]


def is_built(library: Library) -> bool:
    try:
        return all(path.is_file() for path in _paths(library))
    except LibraryError:
        return False


def fraction_built(library: Library) -> float:
    """An estimate, from the number of files compiled."""
    if is_built(library):
        return 1
    objects, compiled = _RECIPES[library.name].objects, 0
    with suppress(OSError):
        compiled = len(os.listdir(_home(library.target) / "zig" / "o"))
    return min(max((compiled - objects.start) / len(objects), 0), 0.99)


def target_flags(target: TargetName) -> list[str]:
    return ["-target", f"{target}-linux-musl", f"-mcpu={TARGETS[target].linking.library_cpu}"]


@cache
def _key(target: TargetName) -> str:
    """Nothing of phiscope's own goes into a library, so every version of it shares them."""
    flags = " ".join([*target_flags(target), *_FLAGS])
    return f"{target}-{metadata.version('ziglang')}-{sha256(flags.encode()).hexdigest()[:8]}"


def _home(target: TargetName) -> Path:
    """The cache that has C's library, or else the first in which it could be built."""
    homes = [directory / "libraries" / _key(target) for directory in cache_directories()]
    for home in homes:
        if (home / "c").is_dir():
            return home
    for home in homes:
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            if os.access(home, os.W_OK):
                return home
    raise LibraryError("there is no folder to build the C library in: set XDG_CACHE_HOME to one")


def _paths(library: Library) -> list[Path]:
    folder = _home(library.target) / library.name
    return [folder / archive for archive in _RECIPES[library.name].archives]


def _build_one(library: Library, on_progress: Progress) -> None:
    def report() -> None:
        on_progress(library, min(fraction_built(library), 0.99))

    home = _home(library.target)
    try:
        with _locked(home / "lock", report):
            if not is_built(library):
                _install(_compile(library, home / "zig", report), home / library.name)
                if all(is_built(Library(name, library.target)) for name in _RECIPES):
                    shutil.rmtree(home / "zig", ignore_errors=True)
    except OSError as error:
        raise LibraryError(f"{library.title} could not be built: {error}") from error
    except ToolLimitError as error:
        raise LibraryError(f"{library.title} could not be built: the build {error}") from error
    on_progress(library, 1)


@contextmanager
def _locked(path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """The kernel lets go of the lock when its holder ends, in whatever way."""
    with path.open("ab") as file:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            while_waiting()
            time.sleep(_POLL_SECONDS)
        yield


def _compile(library: Library, work: Path, report: Callable[[], None]) -> list[Path]:
    """Zig builds a library when it first links a program with it, and says where it put it."""
    recipe = _RECIPES[library.name]
    work.mkdir(exist_ok=True)
    with scratch_folder() as scratch:
        source, program = scratch / "main.c", scratch / "main"
        source.write_text("int main(void) { return 0; }\n")
        flags = [*target_flags(library.target), *_FLAGS]
        command = Command(
            [recipe.driver, *flags, str(source), "-o", str(program)],
            work,
            writable=[scratch],
            environment=CACHE_HERE | {"ZIG_VERBOSE_LINK": "1", "TMPDIR": str(scratch)},
            seconds=900,
            memory_bytes=65536 * MIB,  # of addresses: it has a thread for each processor
        )
        with start(command) as running:
            while not running.wait(_POLL_SECONDS):
                report()
            finished = running.finish()
    link_line = finished.log.rstrip().rpartition("\n")[2]
    linked = {Path(word).name: work / word for word in link_line.split()}
    if finished.status or not linked.keys() >= set(recipe.archives):
        shutil.rmtree(work, ignore_errors=True)  # in case that something in it was the cause
        errors = [line for line in finished.log.splitlines() if "error:" in line]
        reason = errors[0][:300] if errors else f"the toolchain ended with status {finished.status}"
        raise LibraryError(f"{library.title} could not be built: {reason}")
    return [linked[archive] for archive in recipe.archives]


def _install(built: list[Path], folder: Path) -> None:
    partial = folder.with_name(f"{folder.name}.partial")
    partial.mkdir(exist_ok=True)
    for archive in built:
        with (partial / archive.name).open("wb") as copy:
            copy.write(archive.read_bytes())
            copy.flush()
            os.fsync(copy)  # or a power cut could leave the name without the contents
    shutil.rmtree(folder, ignore_errors=True)  # what is left of one that lost a file
    partial.rename(folder)
