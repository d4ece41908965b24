"""The interpreter's memory, with all that was ever written to it, so that any step can be read."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator

from compiler.execute.interpreter.memory import Memory
from compiler.execute.interpreter.stops import LimitError
from compiler.support.limits import MIB

_BUDGET_BYTES = 256 * MIB
_BYTES_PER_WRITE, _BYTES_PER_OBJECT, _BYTES_PER_PAGE = 70, 200, 150  # what Python needs for them
_FOREVER = 1 << 62


class _Life:
    """One object. `writes` are indices into the memory's log."""

    __slots__ = ("base", "born", "died", "size", "writes")

    def __init__(self, base: int, size: int, born: int) -> None:
        self.base, self.size, self.born, self.died = base, size, born, _FOREVER
        self.writes = array("I")


class RecordedMemory(Memory):
    """The time of an event is the number of steps begun, so the state at that step has it."""

    def __init__(self, pointer_bytes: int, on_unwritten: Callable[[], None]) -> None:
        super().__init__(pointer_bytes, on_unwritten)
        self.sites = array("I")  # the steps so far
        self._times, self._addresses = array("I"), array("Q")
        self._data: list[bytes] = []
        self._lives: dict[int, list[_Life]] = {}  # by page
        self._room = _BUDGET_BYTES
        # The objects that have been looked at: their bytes, and how to undo each write to them.
        self._images: dict[_Life, tuple[bytearray, list[bytes]]] = {}

    def allocate(self, size: int, kind: str, zeroed: bool = False) -> int:
        base = super().allocate(size, kind, zeroed)
        life, first = _Life(base, size, len(self.sites)), base >> self._shift
        for page in range(first, first + (size >> self._shift) + 1):
            self._lives.setdefault(page, []).append(life)
            self._room -= _BYTES_PER_PAGE
        self._room -= _BYTES_PER_OBJECT
        self._check_room()
        return base

    def release(self, address: int) -> int:
        self._lives[address >> self._shift][-1].died = len(self.sites)
        return super().release(address)

    def store(self, address: int, size: int, value: int) -> None:
        super().store(address, size, value)
        self._log(address, value.to_bytes(size, "little"))

    def copy(self, target: int, source: int, size: int) -> int:
        super().copy(target, source, size)
        if size:
            self._log(target, self.read(target, size))
        return target

    def _log(self, address: int, data: bytes) -> None:
        self._lives[address >> self._shift][-1].writes.append(len(self._data))
        self._times.append(len(self.sites))
        self._addresses.append(address)
        self._data.append(data)
        self._room -= len(data) + _BYTES_PER_WRITE
        if self._room < 0:
            self._check_room()

    def _check_room(self) -> None:
        if self._room < 0:
            raise LimitError(
                f"the debugger keeps at most {_BUDGET_BYTES // MIB} MiB of what a program writes"
                " in IR, and the program goes on"
            )

    def finish(self) -> None:
        """Only the history is needed from now on."""
        self._pages.clear()

    def _life_at(self, address: int, step: int) -> _Life | None:
        lives = reversed(self._lives.get(address >> self._shift, ()))
        return next((life for life in lives if life.born <= step < life.died), None)

    def _writes_until(self, life: _Life, step: int) -> int:
        return bisect_left(life.writes, bisect_left(self._times, step + 1))

    def size_at(self, address: int, step: int) -> int:
        """Of the object that is there."""
        life = self._life_at(address, step)
        return life.size if life else 0

    def is_written(self, address: int, step: int) -> bool:
        """Whether any of the object that is there has been."""
        life = self._life_at(address, step)
        return life is not None and self._writes_until(life, step) > 0

    def read_at(self, address: int, size: int, step: int) -> bytes | None:
        life = self._life_at(address, step)
        if life is None or address + size > life.base + life.size:
            return None
        count, start = self._writes_until(life, step), address - life.base
        if count and len(whole := self._data[life.writes[count - 1]]) == life.size:
            return whole[start : start + size]
        return bytes(self._image(life, count)[start : start + size])

    def _image(self, life: _Life, count: int) -> bytearray:
        """The object's bytes after that many of its writes."""
        if life not in self._images:
            self._images[life] = bytearray(life.size), []
        image, undone = self._images[life]
        for index in life.writes[len(undone) : count]:
            start, data = self._addresses[index] - life.base, self._data[index]
            undone.append(bytes(image[start : start + len(data)]))
            image[start : start + len(data)] = data
        for index in reversed(life.writes[count : len(undone)]):
            start, data = self._addresses[index] - life.base, undone.pop()
            image[start : start + len(data)] = data
        return image

    def _written(self, index: int) -> range:
        return range(self._addresses[index], self._addresses[index] + len(self._data[index]))

    def stores_of(self, step: int) -> Iterator[range]:
        first, end = (bisect_left(self._times, step + later) for later in (1, 2))
        return map(self._written, range(first, end))

    def last_store(self, addresses: range, before: int) -> int | None:
        if life := self._life_at(addresses.start, before):
            for index in reversed(life.writes[: self._writes_until(life, before)]):
                written = self._written(index)
                if written.start < addresses.stop and written.stop > addresses.start:
                    return self._times[index] - 1 if self._times[index] else None
        return None
