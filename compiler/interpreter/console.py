"""The program's three standard streams."""

from typing import BinaryIO

from compiler.interpreter.stops import LimitError

WHITESPACE = b" \t\n\v\f\r"
EOF = -1


class Console:
    """Input is read only when the program asks, so a terminal is not waited for in vain."""

    def __init__(self, stdin: BinaryIO, output_limit: int) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.consumed = 0
        self._stdin = stdin
        self._limit = output_limit
        self._ahead: int | None = None

    def peek(self) -> int:
        if self._ahead is None:
            byte = self._stdin.read(1)
            self._ahead = byte[0] if byte else EOF
        return self._ahead

    def take(self) -> int:
        byte = self.peek()
        if byte != EOF:
            self._ahead = None
            self.consumed += 1
        return byte

    def take_while(self, wanted: bytes, most: int = -1) -> bytes:
        taken = bytearray()
        while len(taken) != most and self.peek() != EOF and self.peek() in wanted:
            taken.append(self.take())
        return bytes(taken)

    def line(self) -> bytes:
        text = self.take_while(bytes(range(256)).replace(b"\n", b""))
        self.take()
        return text.removesuffix(b"\r")

    def write(self, data: bytes, to_stderr: bool = False) -> int:
        stream = self.stderr if to_stderr else self.stdout
        stream += data
        if len(stream) > self._limit:
            del stream[self._limit :]
            raise LimitError(
                f"the program printed more than the output limit of {self._limit} bytes"
            )
        return len(data)

    def padding(self, fill: bytes, count: int) -> bytes:
        """No more of it than would pass the limit."""
        return fill * min(count, self._limit + 1)
