"""The part of C's library that IR programs may call, formats aside."""

from typing import NoReturn

from compiler.execute.interpreter.console import Console
from compiler.execute.interpreter.library import Builtin, Heap
from compiler.execute.interpreter.stops import FaultError, UndefinedError

# The values of the variables that name the streams.
STREAMS = {"stdin": 0, "stdout": 1, "stderr": 2, "__stdinp": 0, "__stdoutp": 1, "__stderrp": 2}
STDERR = STREAMS["stderr"]
_BLOCK = "block from malloc"


def _order(a: bytes, b: bytes) -> int:
    return next((x - y for x, y in zip(a + b"\0", b + b"\0", strict=False) if x != y), 0)


def _abort() -> NoReturn:
    raise FaultError("the program called abort")


class CLibrary:
    def __init__(self, heap: Heap, console: Console) -> None:
        self.heap = heap
        self.memory = heap.memory
        self.console = console

    def exports(self) -> dict[str, Builtin]:
        memory, write, string = self.memory, self.console.write, self.memory.c_string
        by_names: dict[str, Builtin] = {
            "print": lambda text: write(string(text)),
            "println puts": lambda text: write(string(text) + b"\n"),
            "getString": self.get_string,
            "putchar putc fputc": self.put_byte,
            "fputs": lambda text, file: write(string(text), file == STDERR),
            "fwrite": self.write_items,
            "fflush": lambda _: 0,
            "getchar getc fgetc": lambda _file=0: self.console.take(),
            "malloc": lambda size: self.heap.allocate(size, _BLOCK, zeroed=False),
            "calloc": lambda count, size: self.heap.allocate(count * size, _BLOCK, zeroed=True),
            "realloc": self.realloc,
            "free": self.free,
            "memcpy memmove builtin_memcpy": memory.copy,
            "memset builtin_memset": memory.fill,
            "memcmp bcmp": lambda a, b, n: _order(memory.read(a, n), memory.read(b, n)),
            "memchr": self.find_byte,
            "strlen": lambda text: len(string(text)),
            "wcslen": self.wide_length,
            "strcmp": lambda a, b: _order(string(a), string(b)),
            "strncmp": lambda a, b, n: _order(string(a, n), string(b, n)),
            "strcpy": lambda target, text: memory.copy(target, text, len(string(text)) + 1),
            "strchr": lambda text, byte: self.find_byte(text, byte, len(string(text)) + 1),
            "abort": _abort,
            "__assert_fail": self.assertion_failed,
            "__assert_rtn": lambda _function, file, line, test: self.assertion_failed(
                test, file, line
            ),
        }
        return {name: builtin for names, builtin in by_names.items() for name in names.split()}

    def put_byte(self, byte: int, file: int = 1) -> int:
        self.console.write(bytes([byte & 0xFF]), file == STDERR)
        return byte & 0xFF

    def write_items(self, address: int, size: int, count: int, file: int) -> int:
        self.console.write(self.memory.read(address, size * count), file == STDERR)
        return count

    def get_string(self) -> int:
        line = self.console.line() + b"\0"
        address = self.heap.allocate(len(line), _BLOCK, zeroed=False)
        self.memory.write(address, line)
        return address

    def _size_of_block(self, address: int) -> int:
        block = self.memory.starting_at(address)
        if block is None or block.kind != _BLOCK:
            raise UndefinedError("freeing what malloc did not give, or what is freed already")
        return block.size

    def free(self, address: int) -> None:
        if address:
            self._size_of_block(address)
            self.heap.release(address)

    def realloc(self, old: int, size: int) -> int:
        new = self.heap.allocate(size, _BLOCK, zeroed=False)
        if new and old:
            self.memory.copy(new, old, min(size, self._size_of_block(old)))
            self.free(old)
        return new

    def find_byte(self, address: int, byte: int, size: int) -> int:
        places = range(address, address + size)
        return next((at for at in places if self.memory.load(at, 1) == byte & 0xFF), 0)

    def wide_length(self, address: int) -> int:
        length = 0
        while self.memory.load(address + 4 * length, 4):
            length += 1
        return length

    def assertion_failed(self, test: int, file: int, line: int, _function: int = 0) -> NoReturn:
        text, name = (self.memory.c_string(at).decode(errors="replace") for at in (test, file))
        raise FaultError(f"assertion failed: {text} ({name}:{line})")
