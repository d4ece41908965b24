"""What the runtime exports to Rx programs, written again in Python and without a collector."""

from collections.abc import Callable
from typing import Any, NoReturn

from compiler.execute.interpreter.console import WHITESPACE, Console
from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.stops import ExitError, FaultError, LimitError
from compiler.execute.interpreter.writing import Writing
from compiler.ir.arith import binary, signed
from compiler.ir.ops import Op

Builtin = Callable[..., Any]

_OBJECT_OVERHEAD = 128  # counts Python's own memory for each object against the limit


class Heap:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.limit = 0  # known once the globals are placed
        self._used = 0

    def allocate(self, size: int, kind: str, zeroed: bool) -> int:
        """The new object's address, or null if it would exceed the heap's limit."""
        if self._used + size + _OBJECT_OVERHEAD > self.limit:
            return 0
        self._used += size + _OBJECT_OVERHEAD
        return self.memory.allocate(size, kind, zeroed)

    def release(self, address: int) -> None:
        self._used -= self.memory.release(address) + _OBJECT_OVERHEAD


def _i32(value: int) -> int:
    """The low 32 bits, signed. A caller that declares the function wrongly may pass more."""
    return signed(value & 0xFFFFFFFF, 32)


def _exit(status: int) -> NoReturn:
    raise ExitError(status)


def _index_fault(line: int, index: int, length: int) -> NoReturn:
    raise FaultError(f"index {index} is out of bounds for length {length}", line)


def _divide_fault(line: int) -> NoReturn:
    raise FaultError("division by zero", line)


def _divider(op: Op) -> Builtin:
    return lambda dividend, divisor: binary(op, dividend, divisor, 64)


class RxLibrary:
    """docs/internals/runtime.md gives the layouts of texts, strings and vectors."""

    def __init__(self, heap: Heap, console: Console, pointer_bytes: int) -> None:
        self.heap = heap
        self.memory = heap.memory
        self.console = console
        self.word = pointer_bytes

    def exports(self) -> dict[str, Builtin]:
        write, memory = self.console.write, self.memory
        writing = Writing(memory, self.console, self._check_room)
        integer_io: dict[tuple[str, str], Builtin] = {
            ("printInt", "print_i32"): lambda n: write(b"%d" % _i32(n)),
            ("printlnInt", "println_i32"): lambda n: write(b"%d\n" % _i32(n)),
            ("getInt", "get_i32"): self.get_int,
        }
        return {name: builtin for names, builtin in integer_io.items() for name in names} | {
            **writing.exports(),
            "exit": _exit,
            "rx.text.print": lambda start, count: write(memory.read(start, count)),
            "rx.text.println": lambda start, count: write(memory.read(start, count) + b"\n"),
            "rx.bytes.compare": self.compare,
            "rx.fault.index": _index_fault,
            "rx.fault.divide": _divide_fault,
            "rx.str.print": lambda text: write(self.text(text)),
            "rx.str.println": lambda text: write(self.text(text) + b"\n"),
            "rx.str.equal": lambda a, b: self.text(a) == self.text(b),
            "rx.memcpy": memory.copy,
            "rx.memmove": memory.copy,
            "rx.memset": memory.fill,
            "rx.alloc": lambda _, size: self.new(size),
            "__rx_alloc": lambda size, _: self.new(size),  # every object starts a page
            **{f"rx.{op.name}": _divider(op) for op in (Op.UDIV, Op.SDIV, Op.UREM, Op.SREM)},
            "rx.vec.grow": self.grow,
            "rx.string.from": lambda _, text: self.string(self.text(text)),
            "rx.string.from_int": lambda _, n: self.string(b"%d" % signed(n, 64)),
            "rx.string.read_line": lambda _: self.string(self.console.line()),
            "rx.string.from_bytes": lambda _, start, count: self.string(memory.read(start, count)),
            "rx.string.take": lambda _, mark: self.string(writing.take(mark)),
            "rx.string.append": lambda _, string, text: self.append(string, self.text(text)),
            "rx.string.push_bytes": lambda _, string, start, count: self.append(
                string, memory.read(start, count)
            ),
            "rx.gc.collect": lambda: None,
            "rx.gc.poll": lambda: None,
            "rx.gc.set_roots": lambda _: None,
        }

    def get_int(self) -> int:
        self.console.take_while(WHITESPACE)
        sign = -1 if self.console.take_while(b"+-", 1) == b"-" else 1
        return sign * int(self.console.take_while(b"0123456789")[-32:] or b"0")

    def new(self, size: int) -> int:
        address = self.heap.allocate(size, "heap object", zeroed=True)
        if not address:
            limit = f"the heap limit is {self.heap.limit} bytes"
            raise LimitError(f"out of memory: {limit}, and `interp` never collects")
        return address

    def _check_room(self, size: int) -> None:
        if size > self.heap.limit:
            self.new(size)

    def compare(self, left: int, left_count: int, right: int, right_count: int) -> int:
        a, b = self.memory.read(left, left_count), self.memory.read(right, right_count)
        return (a > b) - (a < b)

    def text(self, address: int) -> bytes:
        return self.memory.read(address + 4, self.memory.load(address, 4))

    def _set_text(self, string: int, text: int, capacity: int, data: bytes) -> None:
        self.memory.store(string, self.word, text)
        self.memory.store(string + self.word, 4, capacity)
        self.memory.write(text, len(data).to_bytes(4, "little") + data)

    def string(self, data: bytes) -> int:
        string = self.new(self.word + 8 + len(data))
        self._set_text(string, string + self.word + 4, len(data), data)
        return string

    def append(self, string: int, data: bytes) -> None:
        memory = self.memory
        text, capacity = memory.load(string, self.word), memory.load(string + self.word, 4)
        length = memory.load(text, 4)
        if length + len(data) <= capacity:
            memory.write(text + 4 + length, data)
            memory.store(text, 4, length + len(data))
        else:
            capacity = max(length + len(data), 2 * capacity)
            self._set_text(string, self.new(4 + capacity), capacity, self.text(text) + data)

    def grow(self, _descriptor: int, vec: int, element_bytes: int) -> None:
        memory = self.memory
        length = memory.load(vec + self.word, 4)
        capacity = max(4, 2 * memory.load(vec + self.word + 4, 4))
        elements = self.new(capacity * element_bytes)
        memory.copy(elements, memory.load(vec, self.word), length * element_bytes)
        memory.store(vec, self.word, elements)
        memory.store(vec + self.word + 4, 4, capacity)
