"""What all parts of the interpreter's C library share."""

from collections.abc import Callable
from functools import cached_property

from compiler.execute.interpreter.console import Console
from compiler.execute.interpreter.libc.borrowed import BorrowedLibrary
from compiler.execute.interpreter.library import Heap
from compiler.ir.layout import Layout

STDIN, STDOUT, STDERR = 4, 1, 2  # as in the runtime, a `FILE *` is just a number
BLOCK = "block from malloc"
# Linux's numbers, whatever system this is.
EPERM, ENOMEM, EINVAL = 1, 12, 22

# The variables of the libraries, and their values. Of C++'s only the addresses matter.
VARIABLES = {
    **dict.fromkeys(("stdin", "__stdinp"), STDIN),
    **dict.fromkeys(("stdout", "__stdoutp"), STDOUT),
    **dict.fromkeys(("stderr", "__stderrp"), STDERR),
    "__dso_handle": 0,
    "_ZTVN10__cxxabiv117__class_type_infoE": 0,
    "_ZTVN10__cxxabiv120__si_class_type_infoE": 0,
    "_ZTVN10__cxxabiv121__vmi_class_type_infoE": 0,
}


class Process:
    """`call` calls the function at an address. `has_library` says that as machine code the program
    would have the real library, which differs from the runtime where C leaves a result open.
    """

    def __init__(
        self,
        heap: Heap,
        console: Console,
        layout: Layout,
        call: Callable[..., int],
        has_library: bool,
    ) -> None:
        self.heap, self.memory, self.console, self.layout = heap, heap.memory, console, layout
        self.call, self.has_library = call, has_library
        self.at_exit: list[tuple[int, int]] = []  # functions, each with its argument

    @cached_property
    def borrowed(self) -> BorrowedLibrary:
        return BorrowedLibrary()

    @cached_property
    def errno_address(self) -> int:
        return self.memory.allocate(4, "global", zeroed=True)

    def fail(self, errno: int, result: int = 0) -> int:
        self.memory.store(self.errno_address, 4, errno)
        return result

    def allocate(self, size: int, zeroed: bool = False) -> int:
        return self.heap.allocate(size, BLOCK, zeroed) or self.fail(ENOMEM)

    def new_string(self, text: bytes) -> int:
        if address := self.allocate(len(text) + 1):
            self.memory.write(address, text + b"\0")
        return address

    def store_pointer(self, address: int, pointer: int) -> None:
        self.memory.store(address, self.layout.pointer_bytes, pointer)

    def run_exit_handlers(self) -> None:
        while self.at_exit:
            self.call(*self.at_exit.pop())
