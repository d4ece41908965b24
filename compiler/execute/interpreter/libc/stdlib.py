"""<stdlib.h> but for its numbers, the clock, and what C++ needs for `new` and for statics."""

from typing import NoReturn

from compiler.execute.interpreter.libc.process import BLOCK, EINVAL, ENOMEM, Process
from compiler.execute.interpreter.library import Builtin
from compiler.execute.interpreter.stops import ExitError, FaultError, UndefinedError
from compiler.ir.arith import signed

# The clock stands still, at the start of 2000, so that two runs can be compared.
_NOW = 946_684_800
_NEW = "_Znwm _Znam _ZnwmSt11align_val_t _ZnamSt11align_val_t"
_DELETE = """
    _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t
    _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t"""


def _abort() -> NoReturn:
    raise FaultError("the program called abort")


def _pure_virtual() -> NoReturn:
    raise UndefinedError("a call of a pure virtual function")


def _exit_at_once(status: int) -> NoReturn:
    raise ExitError(status, at_once=True)


class Stdlib:
    def __init__(self, process: Process) -> None:
        self._process, self._memory = process, process.memory

    def exports(self) -> dict[str, Builtin]:
        process, memory = self._process, self._memory
        return {
            "malloc": lambda size: process.allocate(size),
            "calloc": lambda count, size: process.allocate(count * size, zeroed=True),
            "aligned_alloc": lambda _, size: process.allocate(size),  # every object starts a page
            "posix_memalign": self.allocate_into,
            "realloc": self.realloc,
            "free": self.free,
            "qsort": self.sort,
            "bsearch": self.search,
            "getenv": lambda _: 0,
            "__errno_location __error": lambda: process.errno_address,
            "time": self.time,
            "clock": lambda: 0,
            "clock_gettime": self.precise_time,
            "atexit __cxa_atexit": lambda f, argument=0, _=0: process.at_exit.append((f, argument)),
            "_Exit _exit": _exit_at_once,
            "abort": _abort,
            "__assert_fail": self.assertion_failed,
            "__assert_rtn": lambda _, file, line, test: self.assertion_failed(test, file, line),
            _NEW: lambda size, _alignment=0: process.allocate(size) or _abort(),
            _DELETE: lambda address, *_: self.free(address),
            "__cxa_guard_acquire": lambda guard: not memory.load(guard, 1),
            "__cxa_guard_release": lambda guard: memory.store(guard, 1, 1),
            "__cxa_pure_virtual": _pure_virtual,
            "_ZNSt3__122__libcpp_verbose_abortEPKcz": self.library_aborted,
        }

    def _size_of_block(self, address: int) -> int:
        block = self._memory.starting_at(address)
        if block is None or block.kind != BLOCK:
            raise UndefinedError("freeing what malloc did not give, or what is freed already")
        return block.size

    def free(self, address: int) -> None:
        if address:
            self._size_of_block(address)
            self._process.heap.release(address)

    def realloc(self, old: int, size: int) -> int:
        new = self._process.allocate(size)
        if new and old:
            self._memory.copy(new, old, min(size, self._size_of_block(old)))
            self.free(old)
        return new

    def allocate_into(self, result: int, alignment: int, size: int) -> int:
        if alignment < self._process.layout.pointer_bytes or alignment.bit_count() != 1:
            return EINVAL
        if block := self._process.allocate(size):
            self._process.store_pointer(result, block)
        return 0 if block else ENOMEM

    def sort(self, base: int, count: int, size: int, compare: int) -> None:
        """The elements stay where they are until their order is known."""
        if count < 2 or not size:
            return
        process, memory = self._process, self._memory
        memory.locate(base, count * size, "write")
        order = process.borrowed.sorted_order(
            count, lambda a, b: process.call(compare, base + a * size, base + b * size)
        )
        unsorted = memory.copy(memory.allocate(count * size, "variable"), base, count * size)
        for place, index in enumerate(order):
            memory.copy(base + place * size, unsorted + index * size, size)
        memory.release(unsorted)

    def search(self, key: int, base: int, count: int, size: int, compare: int) -> int:
        low, high = 0, count
        while low < high:
            middle = (low + high) // 2
            order = signed(self._process.call(compare, key, base + middle * size) % 2**32, 32)
            if not order:
                return base + middle * size
            low, high = (middle + 1, high) if order > 0 else (low, middle)
        return 0

    def time(self, result: int) -> int:
        if result:
            self._memory.store(result, 8, _NOW)
        return _NOW

    def precise_time(self, clock: int, result: int) -> None:
        self._memory.store(result, 16, 0 if clock else _NOW)

    def _text(self, address: int) -> str:
        return self._memory.c_string(address).decode(errors="replace")

    def assertion_failed(self, test: int, file: int, line: int, _function: int = 0) -> NoReturn:
        raise FaultError(f"assertion failed: {self._text(test)} ({self._text(file)}:{line})")

    def library_aborted(self, format_: int, *texts: int) -> NoReturn:
        message = self._text(format_)
        for text in texts:
            message = message.replace("%s", self._text(text), 1) if "%s" in message else message
        raise FaultError(f"the C++ library called abort: {message.strip()}")
