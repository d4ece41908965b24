"""Checks the calling convention while users' assembly runs on the simulator.

The check looks at every instruction, so it is in C: check.c, which says how it works. clang
compiles it for this machine once. Here it is set up, and `notices.py` words what it found.
"""

import ctypes
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import get_args

from unicorn import riscv_const
from unicorn.unicorn_py3.unicorn import uclib

from compiler.execute.convention.notices import Breach
from compiler.link.executable import Executable
from compiler.link.signatures import SIGNATURES, Result
from compiler.llvm.bridge.jit import LoadedObject, host_triple
from compiler.support.disk_cache import kept_on_disk
from compiler.targets import TARGETS
from compiler.toolchain.objects import compile_for_host

_MOST_BREACHES = 51
_SETTINGS = """
    read_register read_memory stop code signatures signature_count text text_bytes own own_bytes
    main stack_bytes word_bytes first_register first_float caller_saved callee_saved results
    is_interprocedural breach_count"""


class _Signature(ctypes.Structure):
    _fields_ = (("at", ctypes.c_uint32), ("result", ctypes.c_uint8), ("types", ctypes.c_char * 7))


class _Setup(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint64) for name in _SETTINGS.split()),
        ("breaches", ctypes.c_int32 * len(Breach._fields) * _MOST_BREACHES),
    )


@cache
def checker_object() -> bytes:
    source, triple = Path(__file__).with_name("check.c"), host_triple()
    return kept_on_disk(f"convention-{triple}", bytes, lambda: compile_for_host(source, triple))


class Checker:
    """The check's state for one run. Unicorn must call `hook` with `state` at each instruction."""

    def __init__(self, executable: Executable, stack_bytes: int) -> None:
        target, text = TARGETS[executable.target], executable.text
        abi, names = target.abi, target.general.registers + target.floating.registers

        def mask(registers: Iterable[str]) -> int:
            return sum(1 << names.index(name) for name in registers)

        known = [
            _Signature(
                (at - text.address) // 4, get_args(Result).index(s.result), s.parameters.encode()
            )
            for name, at in executable.imports.items()
            if (s := SIGNATURES.get(name)) and text.address <= at < text.address + text.size
        ]
        self._signatures = (_Signature * len(known))(*known)
        self._text = ctypes.create_string_buffer(executable.contents(text), text.size)
        self._setup = _Setup(
            *map(_address, (uclib.uc_reg_read, uclib.uc_mem_read, uclib.uc_emu_stop)),
            code=ctypes.addressof(self._text),
            signatures=ctypes.addressof(self._signatures),
            signature_count=len(known),
            text=text.address,
            text_bytes=text.size,
            own=executable.code_start,
            own_bytes=executable.code_bytes,
            main=executable.symbols["main"],
            stack_bytes=stack_bytes,
            word_bytes=target.word_bytes,
            first_register=riscv_const.UC_RISCV_REG_X0,
            first_float=riscv_const.UC_RISCV_REG_F0,
            caller_saved=mask(
                abi.arguments + abi.temporaries + abi.float_arguments + abi.float_temporaries
            ),
            callee_saved=mask(abi.callee_saved + abi.float_callee_saved),
            results=mask(abi.results + abi.float_results),
            is_interprocedural=executable.convention == "interprocedural",
        )
        self._loaded = LoadedObject(checker_object())
        prepare = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(
            self._loaded.address("prepare")
        )
        self.hook = self._loaded.address("step")
        self.state: int = prepare(ctypes.addressof(self._setup))
        if not self.state:
            raise MemoryError

    def breaches(self) -> list[Breach]:
        return [Breach(*each) for each in self._setup.breaches[: self._setup.breach_count]]


def _address(function: object) -> int | None:
    return ctypes.cast(function, ctypes.c_void_p).value  # type: ignore[arg-type]
