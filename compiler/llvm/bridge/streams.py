"""Gives LLVM's streams for standard error a buffer. Without one, `-print-after` makes a system
call for every token.

llvmlite does not export the three functions that this takes, so we find them in its library's
symbol table. Where that is stripped, or not ELF, `can_buffer` is false.
"""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

import llvmlite.binding as llvm
from llvmlite.utils import get_library_name

Stream = Literal["dbgs", "errs"]  # dumps go to the first, which hands them on to the second

_LIBRARY = Path(llvm.__file__).with_name(get_library_name())
_FUNCTIONS = {
    "dbgs": b"_ZN4llvm4dbgsEv",
    "errs": b"_ZN4llvm4errsEv",
    "SetBuffered": b"_ZN4llvm11raw_ostream11SetBufferedEv",
}
_EXPORTED = b"LLVMPY_SetCommandLine"  # it tells where the library was loaded
_GET_STREAM = ctypes.CFUNCTYPE(ctypes.c_void_p)
_METHOD = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def can_buffer() -> bool:
    """Ask before a child is started, which could not open the library."""
    return bool(_addresses())


@contextmanager
def buffered(streams: Sequence[Stream]) -> Iterator[None]:
    def flush_and_buffer() -> None:
        for stream in streams:
            _METHOD(_addresses()["SetBuffered"])(_GET_STREAM(_addresses()[stream])())

    flush_and_buffer()
    try:
        yield
    finally:
        flush_and_buffer()


@cache
def _addresses() -> dict[str, int]:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        with _LIBRARY.open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            if table is None:
                return {}
            # By hand, since pyelftools would take seconds to index the 170,000 names.
            names = table.stringtable.data()
            starts = memoryview(table.data()).cast("I")[:: table["sh_entsize"] // 4].tolist()
            values = {
                name: table.get_symbol(starts.index(names.index(b"\0%b\0" % name) + 1))["st_value"]
                for name in (_EXPORTED, *_FUNCTIONS.values())
            }
    except (ELFError, ValueError):
        return {}
    exported = ctypes.cast(ctypes.CDLL(str(_LIBRARY))[_EXPORTED.decode()], ctypes.c_void_p).value
    return {key: exported - values[_EXPORTED] + values[name] for key, name in _FUNCTIONS.items()}
