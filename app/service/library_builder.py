"""Has the C and C++ libraries built, in the background, and lets jobs wait for one.

Each build is a process of its own, which runs this file: the web process starts no compiler.
"""

import asyncio
import logging
import os
import signal
import sys
from collections import Counter
from contextlib import suppress
from typing import cast

from app.errors import JobFailedError
from app.service.pool import worker_environment
from compiler.support.diagnostics import CannotRunError
from compiler.targets import TargetName
from compiler.toolchain import libraries
from compiler.toolchain.libraries import Library, LibraryName

_log = logging.getLogger(__name__)


class LibraryBuilder:
    def __init__(self) -> None:
        self._builds: dict[Library, asyncio.Task[str]] = {}
        self._waiting: Counter[tuple[str, Library]] = Counter()  # jobs, by their compilation

    async def build_all(self) -> None:
        """One after another. Cancelling this ends every build, whoever asked for it."""
        try:
            for library in libraries.LIBRARIES:
                if not libraries.is_built(library) and (failure := await self._build(library)):
                    _log.warning("%s", failure)
            await asyncio.Future()
        finally:
            for build in self._builds.values():
                build.cancel()
            await asyncio.gather(*self._builds.values(), return_exceptions=True)

    async def wait_for(self, library: Library, compilation: str) -> None:
        """It is started now, if its turn has not come yet."""
        self._waiting[compilation, library] += 1
        try:
            if failure := await self._build(library):
                raise JobFailedError(f"The program cannot run, since {failure}")
        finally:
            self._waiting -= Counter([(compilation, library)])

    def progress(self, compilation: str) -> tuple[Library, float] | None:
        """What a job of this compilation is waiting for, and how far that has come."""
        for waiting, library in self._waiting:
            for each in library.with_prerequisites() if waiting == compilation else ():
                if not libraries.is_built(each):
                    return each, libraries.fraction_built(each)
        return None

    async def _build(self, library: Library) -> str:
        """Why it failed, if it did. It goes on even if nobody waits for it any more."""
        if library not in self._builds or self._builds[library].done():
            self._builds[library] = asyncio.create_task(_build_in_a_process(library))
        return await asyncio.shield(self._builds[library])


async def _build_in_a_process(library: Library) -> str:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, *library),
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        env=worker_environment(),
        start_new_session=True,
    )
    try:
        _, log = await process.communicate()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # with the compilers that it started
        await process.wait()
    if process.returncode == 0:
        return ""
    last_line = log.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line or f"the build of {library.title} was killed"


if __name__ == "__main__":
    os.nice(10)  # visitors' compilations come first
    try:
        libraries.build(Library(cast(LibraryName, sys.argv[1]), cast(TargetName, sys.argv[2])))
    except CannotRunError as error:
        sys.exit(str(error))
