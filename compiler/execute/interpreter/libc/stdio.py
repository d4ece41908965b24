"""<stdio.h> but for its formats. There are the three standard streams, and no file opens."""

from compiler.execute.interpreter.console import EOF
from compiler.execute.interpreter.libc.process import EPERM, STDERR, STDIN, STDOUT, Process
from compiler.execute.interpreter.libc.strings import error_message
from compiler.execute.interpreter.library import Builtin
from compiler.execute.interpreter.stops import UndefinedError
from compiler.ir.arith import signed

_ALL_BYTES = bytes(range(256))


def write_to(process: Process, file: int, data: bytes) -> int:
    if file not in (STDOUT, STDERR):
        raise UndefinedError("a write to what is not an open output stream")
    return process.console.write(data, file == STDERR)


def check_readable(file: int) -> None:
    if file != STDIN:
        raise UndefinedError("a read from what is not an open input stream")


class Stdio:
    def __init__(self, process: Process) -> None:
        self._process, self._memory, self._console = process, process.memory, process.console

    def exports(self) -> dict[str, Builtin]:
        process, console, string = self._process, self._console, self._memory.c_string
        return {
            "print": lambda text: console.write(string(text)),
            "println puts": lambda text: self.put_text(string(text) + b"\n", STDOUT),
            "getString": lambda: process.new_string(console.line()),
            "putchar putc fputc putchar_unlocked putc_unlocked": self.put_byte,
            "fputs": lambda text, file: self.put_text(string(text), file),
            "fwrite": self.write_items,
            "perror": self.print_error,
            "getchar getc fgetc getchar_unlocked getc_unlocked": self.get_byte,
            "ungetc": lambda byte, _: console.put_back(signed(byte, 32)),
            "fgets": self.get_line,
            "getline": self.get_whole_line,
            "fread": self.read_items,
            "feof": lambda file: file == STDIN and console.met_end,
            "ferror fflush fclose": lambda _: 0,
            "setbuf": lambda _file, _buffer: None,
            "setvbuf": lambda _file, _buffer, _mode, _size: 0,
            "fopen": lambda _name, _mode: process.fail(EPERM),
        }

    def put_text(self, text: bytes, file: int) -> int:
        write_to(self._process, file, text)
        return 0 if self._process.has_library else 1

    def put_byte(self, byte: int, file: int = STDOUT) -> int:
        write_to(self._process, file, bytes([byte & 0xFF]))
        return byte & 0xFF

    def write_items(self, address: int, size: int, count: int, file: int) -> int:
        write_to(self._process, file, self._memory.read(address, size * count))
        return count if size else 0

    def print_error(self, prefix: int) -> None:
        text = self._memory.c_string(prefix) if prefix else b""
        message = error_message(self._process, self._memory.load(self._process.errno_address, 4))
        write_to(self._process, STDERR, text + b": " * bool(text) + message + b"\n")

    def get_byte(self, file: int = STDIN) -> int:
        check_readable(file)
        return self._console.take()

    def _line(self, file: int, most: int = -1) -> bytes:
        """With its newline, if that comes within `most` bytes."""
        check_readable(file)
        line = self._console.take_while(_ALL_BYTES.replace(b"\n", b""), most)
        return line if len(line) == most else line + self._console.take_while(b"\n", 1)

    def get_line(self, target: int, size: int, file: int) -> int:
        size = signed(size, 32)
        line = self._line(file, max(size - 1, 0))
        if not line and size != 1:
            return 0
        self._memory.write(target, line + b"\0")
        return target

    def get_whole_line(self, buffer: int, room: int, file: int) -> int:
        process, memory, word = self._process, self._memory, self._process.layout.pointer_bytes
        if not (line := self._line(file)):
            return EOF
        old = memory.load(buffer, word)
        if old and memory.load(room, word) > len(line):
            memory.write(old, line + b"\0")
            return len(line)
        if not (new := process.new_string(line)):
            return EOF
        if old and memory.starting_at(old):
            process.heap.release(old)
        process.store_pointer(buffer, new)
        memory.store(room, word, len(line) + 1)
        return len(line)

    def read_items(self, target: int, size: int, count: int, file: int) -> int:
        check_readable(file)
        data = self._console.take_while(_ALL_BYTES, size * count)
        self._memory.write(target, data)
        return len(data) // size if size else 0
