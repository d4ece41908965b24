"""Memory as separate objects, far apart, so that a stray address hits none and is reported."""

from collections.abc import Callable

from compiler.execute.interpreter.stops import UndefinedError


class Allocation:
    """`written` has a 1 for each byte that was written; None means all of them."""

    __slots__ = ("base", "data", "kind", "size", "written")

    def __init__(self, base: int, size: int, kind: str, zeroed: bool) -> None:
        self.base = base
        self.size = size
        self.kind = kind
        self.data = bytearray(size)
        self.written = None if zeroed else bytearray(size)


class Memory:
    """An address's high bits pick a page, and each page belongs to one object at most."""

    def __init__(self, pointer_bytes: int, on_unwritten: Callable[[], None]) -> None:
        self._shift = 36 if pointer_bytes == 8 else 12
        self._page_count = 1 << (8 * pointer_bytes - 1 - self._shift)
        self._pages: dict[int, Allocation] = {}
        self._next_page = 1
        self._on_unwritten = on_unwritten

    def allocate(self, size: int, kind: str, zeroed: bool = False) -> int:
        """No address is reused until all have been used, so a dangling pointer is caught."""
        pages, first = self._pages, self._next_page
        count = (size >> self._shift) + 1
        for _ in range(self._page_count):
            if first + count >= self._page_count:
                first = 1
            if first not in pages and not any(first + i in pages for i in range(1, count)):
                break
            first += 1
        else:
            raise MemoryError
        allocation = Allocation(first << self._shift, size, kind, zeroed)
        for page in range(first, first + count):
            pages[page] = allocation
        self._next_page = first + count + 1
        return allocation.base

    def release(self, address: int) -> int:
        """Returns the object's size."""
        first = address >> self._shift
        size = self._pages.pop(first).size
        for page in range(first + 1, first + 1 + (size >> self._shift)):
            del self._pages[page]
        return size

    def starting_at(self, address: int) -> Allocation | None:
        found = self._pages.get(address >> self._shift)
        return found if found and found.base == address else None

    def around(self, address: int) -> Allocation | None:
        """The object that the address is in, or not far beyond."""
        return self._pages.get(address >> self._shift)

    def locate(self, address: int, size: int, verb: str) -> tuple[Allocation, int]:
        found = self._pages.get(address >> self._shift)
        if found and address + size <= found.base + found.size:
            if verb == "write" and found.kind == "constant":
                raise UndefinedError("a write to a constant")
            return found, address - found.base
        access = f"{verb} of {size} byte{'s' * (size != 1)}"
        if address < 4096:
            raise UndefinedError(f"a {access} through a null pointer")
        found = self._pages.get((address + (1 << self._shift) // 2) >> self._shift) or found
        if found is None:
            raise UndefinedError(f"a {access} through a wild or dangling pointer")
        place = f"at offset {address - found.base} of a {found.kind} of {found.size} bytes"
        raise UndefinedError(f"an out-of-bounds {access} {place}")

    def load(self, address: int, size: int) -> int:
        """Reported if none of its bytes was written. If only some were, the rest may be padding."""
        found, at = self.locate(address, size, "read")
        written = found.written
        if written and size and not written[at] and 1 not in written[at : at + size]:
            self._on_unwritten()
        return int.from_bytes(found.data[at : at + size], "little")

    def store(self, address: int, size: int, value: int) -> None:
        found, at = self.locate(address, size, "write")
        found.data[at : at + size] = value.to_bytes(size, "little")
        if found.written:
            found.written[at : at + size] = b"\1" * size

    def read(self, address: int, size: int) -> bytes:
        if not size:
            return b""
        found, at = self.locate(address, size, "read")
        return bytes(found.data[at : at + size])

    def write(self, address: int, data: bytes) -> None:
        if data:
            self.store(address, len(data), int.from_bytes(data, "little"))

    def fill(self, address: int, byte: int, size: int) -> int:
        if size:
            self.locate(address, size, "write")
            self.write(address, bytes([byte & 0xFF]) * size)
        return address

    def copy(self, target: int, source: int, size: int) -> int:
        """Unwritten bytes may be copied, and stay unwritten."""
        if size:
            old, start = self.locate(source, size, "read")
            new, at = self.locate(target, size, "write")
            new.data[at : at + size] = old.data[start : start + size]
            if new.written:
                marks = old.written[start : start + size] if old.written else b"\1" * size
                new.written[at : at + size] = marks
        return target

    def c_string(self, address: int, limit: int = -1) -> bytes:
        """The bytes before the NUL, or `limit` bytes if that comes first."""
        if not limit:
            return b""
        found, at = self.locate(address, 1, "read")
        end = found.data.find(0, at, at + limit if limit > 0 else None)
        return self.read(
            address, end - at if end >= 0 else limit if limit > 0 else found.size - at + 1
        )
