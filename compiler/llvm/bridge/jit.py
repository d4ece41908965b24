"""Machine code for this processor from a piece of our own IR. Users' IR never comes here.

It too is compiled in a child: LLVM freezes some options the first time that it makes code, and
every later child would inherit that.
"""

import ctypes
import mmap
from functools import cache

import llvmlite.binding as llvm

from compiler.llvm.bridge.process import Task, run
from compiler.support.isolation.child import libc


@cache
def machine_code(function: str) -> bytes:
    """Of one function that refers to no symbol, and so runs at any address."""

    def work() -> bytes:
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine()
        file = llvm.ObjectFileRef.from_data(machine.emit_object(llvm.parse_assembly(function)))
        return next(
            bytes(each.data()) for each in file.sections() if each.is_text() and each.size()
        )

    return run(Task(work))[0].result


class Loaded:
    """Code that can be called at `address` for as long as this object lives."""

    def __init__(self, code: bytes) -> None:
        self._memory = mmap.mmap(-1, len(code), mmap.MAP_PRIVATE)
        self._memory.write(code)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        if libc.mprotect(ctypes.c_void_p(self.address), len(code), mmap.PROT_READ | mmap.PROT_EXEC):
            raise OSError(ctypes.get_errno(), "memory cannot be made executable")


def host_triple() -> str:
    return str(llvm.get_process_triple())


class LoadedObject:
    """An object file, linked into this process. That makes code, so it is only for a child."""

    def __init__(self, file: bytes) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(host_triple()).create_target_machine()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(file))
        self._engine.finalize_object()

    def address(self, function: str) -> int:
        return int(self._engine.get_function_address(function))
