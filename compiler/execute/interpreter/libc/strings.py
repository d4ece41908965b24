"""<string.h>."""

from compiler.execute.interpreter.libc.process import Process
from compiler.execute.interpreter.library import Builtin
from compiler.ir.arith import signed

_LONGEST_MESSAGE = 80


def _difference(a: bytes, b: bytes) -> int:
    return next((x - y for x, y in zip(a + b"\0", b + b"\0", strict=False) if x != y), 0)


def _sign(a: bytes, b: bytes) -> int:
    return (a > b) - (a < b)


def _within(address: int, index: int) -> int:
    """The result of a search: null if nothing was found."""
    return address + index if index >= 0 else 0


def error_message(process: Process, errno: int) -> bytes:
    library = process.borrowed
    return library.read(library.call("strerror", "l:i", errno), _LONGEST_MESSAGE).split(b"\0")[0]


class Strings:
    def __init__(self, process: Process) -> None:
        self._process, self._memory = process, process.memory
        self._next_token = 0

    def exports(self) -> dict[str, Builtin]:
        process, memory, string = self._process, self._memory, self._memory.c_string
        order = _sign if process.has_library else _difference

        def terminated(text: int) -> bytes:
            return string(text) + b"\0"

        # A fortified function's last argument is the room, which the interpreter knows anyway.
        return {
            "memcpy memmove builtin_memcpy": memory.copy,
            "__memcpy_chk __memmove_chk": lambda to, source, n, _: memory.copy(to, source, n),
            "memset builtin_memset": memory.fill,
            "__memset_chk": lambda target, byte, n, _: memory.fill(target, byte, n),
            "memcmp bcmp": lambda a, b, n: _difference(memory.read(a, n), memory.read(b, n)),
            "memchr": self.find_byte,
            "strlen": lambda text: len(string(text)),
            "strnlen": lambda text, most: len(string(text, most)),
            "wcslen": self.wide_length,
            "strcmp strcoll": lambda a, b: order(string(a), string(b)),
            "strncmp": lambda a, b, n: order(string(a, n), string(b, n)),
            "strcasecmp": lambda a, b: _sign(string(a).lower(), string(b).lower()),
            "strncasecmp": lambda a, b, n: _sign(string(a, n).lower(), string(b, n).lower()),
            "strcpy __strcpy_chk": lambda to, text, _=0: memory.copy(
                to, text, len(string(text)) + 1
            ),
            "stpcpy": lambda to, text: self.put(to, string(text)),
            "strncpy __strncpy_chk": self.copy_padded,
            "strcat __strcat_chk": lambda target, text, _=0: self.append(target, string(text)),
            "strncat __strncat_chk": lambda to, text, n, _=0: self.append(to, string(text, n)),
            "strdup": lambda text: process.new_string(string(text)),
            "strndup": lambda text, most: process.new_string(string(text, most)),
            "strchr": lambda text, byte: _within(text, terminated(text).find(byte & 0xFF)),
            "strrchr": lambda text, byte: _within(text, terminated(text).rfind(byte & 0xFF)),
            "strstr": lambda text, part: _within(text, string(text).find(string(part))),
            "strspn": lambda text, bytes_: self.span(text, bytes_, inside=True),
            "strcspn": lambda text, bytes_: self.span(text, bytes_, inside=False),
            "strpbrk": self.find_any,
            "strtok": self.next_token,
            "strtok_r": self.next_token_of,
            "strerror": self.describe_error,
        }

    def put(self, target: int, text: bytes) -> int:
        """Returns the address of the NUL."""
        self._memory.write(target, text + b"\0")
        return target + len(text)

    def append(self, target: int, text: bytes) -> int:
        self.put(target + len(self._memory.c_string(target)), text)
        return target

    def copy_padded(self, target: int, source: int, size: int, _room: int = 0) -> int:
        text = self._memory.c_string(source, size)
        self._memory.fill(target, 0, size)
        self._memory.write(target, text)
        return target

    def find_byte(self, address: int, byte: int, size: int) -> int:
        places = range(address, address + size)
        return next((at for at in places if self._memory.load(at, 1) == byte & 0xFF), 0)

    def wide_length(self, address: int) -> int:
        length = 0
        while self._memory.load(address + 4 * length, 4):
            length += 1
        return length

    def span(self, text: int, bytes_: int, *, inside: bool) -> int:
        listed, length = self._memory.c_string(bytes_), 0
        while (byte := self._memory.load(text + length, 1)) and (byte in listed) == inside:
            length += 1
        return length

    def find_any(self, text: int, bytes_: int) -> int:
        found = text + self.span(text, bytes_, inside=False)
        return found if self._memory.load(found, 1) else 0

    def next_token(self, text: int, separators: int) -> int:
        token, self._next_token = self._split(text or self._next_token, separators)
        return token

    def next_token_of(self, text: int, separators: int, state: int) -> int:
        text = text or self._memory.load(state, self._process.layout.pointer_bytes)
        token, rest = self._split(text, separators)
        self._process.store_pointer(state, rest)
        return token

    def _split(self, text: int, separators: int) -> tuple[int, int]:
        """The first token and what follows it; null for either if there is none."""
        token = text and text + self.span(text, separators, inside=True)
        if not token or not self._memory.load(token, 1):
            return 0, 0
        if end := self.find_any(token, separators):
            self._memory.store(end, 1, 0)
        return token, end and end + 1

    def describe_error(self, errno: int) -> int:
        message = error_message(self._process, signed(errno, 32))
        address = self._memory.allocate(len(message) + 1, "global")
        self.put(address, message)
        return address
