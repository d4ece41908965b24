"""The program's three standard streams."""

import select

from compiler.execute.ending import limit_message
from compiler.execute.interpreter.stops import LimitError
from compiler.execute.supervisor import Transcript

WHITESPACE = b" \t\n\v\f\r"
EOF = -1


class Input:
    """Bytes that are read one at a time."""

    def __init__(self, data: bytes | bytearray) -> None:
        self.consumed = 0
        self.met_end = False
        self._data = data
        self._put_back: list[int] = []

    def peek(self) -> int:
        if self._put_back:
            return self._put_back[-1]
        if self.consumed < len(self._data) or self._wait_for_more():
            return self._data[self.consumed]
        self.met_end = True
        return EOF

    def _wait_for_more(self) -> bool:
        return False

    def take(self) -> int:
        byte = self.peek()
        if byte != EOF:
            self.consumed += 1
            del self._put_back[-1:]
        return byte

    def put_back(self, byte: int) -> int:
        if byte == EOF:
            return EOF
        self._put_back.append(byte & 0xFF)
        self.consumed, self.met_end = self.consumed - 1, False
        return byte & 0xFF

    def take_while(self, wanted: bytes, most: int = -1) -> bytes:
        taken = bytearray()
        while len(taken) != most and self.peek() != EOF and self.peek() in wanted:
            taken.append(self.take())
        return bytes(taken)


class Console(Input):
    """Input is read only when the program asks, so one that reads none never waits for it."""

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript.stdin)
        self._transcript = transcript

    def check_limits(self) -> None:
        """Stops the program if it is past its limit on time, input or output."""
        transcript = self._transcript
        transcript.seconds_left()
        if transcript.exceeded:
            raise LimitError(limit_message(transcript.exceeded, transcript.limits))

    def _wait_for_more(self) -> bool:
        transcript = self._transcript
        while self.consumed == len(transcript.stdin):
            if transcript.source is None:
                return False
            source = select.poll()
            source.register(transcript.source, select.POLLIN)
            wait = transcript.seconds_left()
            if source.poll(None if wait is None else wait * 1000):
                transcript.read_source()
            self.check_limits()
        return True

    def line(self) -> bytes:
        text = self.take_while(bytes(range(256)).replace(b"\n", b""))
        self.take()
        return text.removesuffix(b"\r")

    def write(self, data: bytes, to_stderr: bool = False) -> int:
        self._transcript.output(2 if to_stderr else 1, data)
        self.check_limits()
        return len(data)

    def padding(self, fill: bytes, count: int) -> bytes:
        """`count` fill bytes, but no more than it takes to exceed the output limit."""
        return fill * min(count, self._transcript.limits.output_bytes + 1)
