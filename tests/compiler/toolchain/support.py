"""A cache in which one library is still being built, for tests that cannot afford a real build."""

import fcntl
import shutil
from contextlib import contextmanager

import compiler
from compiler.support.disk_cache import cache_directories
from compiler.toolchain import libraries
from compiler.toolchain.libraries import LIBRARIES, Library

NEEDS_LIBC = '#include <stdio.h>\nint main(int argc, char **argv) { printf("%.1f", argc / 2.0); }'


@contextmanager
def still_building(folder, monkeypatch):
    """Holds the lock of C's library for RISC-V, as its builder would. Yields how to end it."""
    compiler.compile(NEEDS_LIBC, trace=False).run()
    built = {library: libraries.archives(library)[0].parent for library in LIBRARIES}
    cache = folder / "phiscope"
    for path in built.values():
        copy = cache.joinpath(*path.parts[-3:])
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.symlink_to(path)
    for path in cache_directories()[0].glob(f"*-{compiler.version()}.cache"):
        shutil.copy(path, cache)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    real = built[Library("c", "riscv64")]
    withheld = cache.joinpath(*real.parts[-3:])
    withheld.unlink()
    for number in range(600):
        (withheld.parent / "zig" / "o" / str(number)).mkdir(parents=True)

    def finish():
        if not withheld.exists():
            withheld.symlink_to(real)
        lock.close()

    with (withheld.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield finish
        finally:
            finish()
