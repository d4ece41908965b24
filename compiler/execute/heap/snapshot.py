"""One collection in detail, taken when the collector has marked and not yet swept.

Live objects are told from garbage by the collector's own mark: the colour in each header.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from compiler.execute.heap.memory import (
    COLOUR_BITS,
    HEADER_BYTES,
    Cells,
    Descriptor,
    HeapMemory,
)
from compiler.execute.heap.report import (
    Collection,
    Frame,
    Group,
    HeapObject,
    PageMap,
    Pointer,
    Sample,
)
from compiler.link.executable import Executable
from compiler.link.objects import Root, Safepoint
from compiler.link.stackmaps import place, root_place

# How much of each thing a snapshot keeps.
STRINGS, _TEXT_BYTES = 200, 60
_REACHABLE, _FIELDS, _ROOTS = 40, 8, 16
_GROUPS, _PAGES = 100, 16
_SLOTS_SEARCHED = 4096  # of an array, for those that are not null


class Snapshot:
    def __init__(
        self, executable: Executable, safepoints: Mapping[int, Safepoint], memory: HeapMemory
    ) -> None:
        self._executable = executable
        self._safepoints = safepoints
        self._memory = memory

    def take(self, sample: Sample, held: Iterable[int], most_strings: int) -> Collection:
        frames = [self._frame(registers) for registers in self._memory.frame_registers()]
        others = [self._pointer("held by the allocating call", value) for value in held]
        in_globals = self._global_roots()
        others = [root for root in others if root.target] + in_globals[:_ROOTS]
        roots = [root for frame in frames for root in frame.roots] + others
        all_cells = list(self._memory.all_cells())
        groups, live_strings, garbage_strings = self._census(all_cells, most_strings)
        return Collection(
            sample=sample,
            frames=frames,
            frames_walked=self._memory.frames_walked(),
            other_roots=others,
            reachable=self._nearest(roots),
            live_strings=live_strings,
            garbage_strings=garbage_strings,
            groups=groups,
            pages=[self._page_map(cells) for cells in all_cells[:_PAGES]],
            page_count=len(all_cells),
            more_globals=len(in_globals[_ROOTS:]),
        )

    def _pointer(self, name: str, value: int, where: str = "") -> Pointer:
        found = self._memory.object_at(value)
        return Pointer(name=name, place=where, value=value, target=found[0] if found else None)

    def _frame(self, registers: tuple[int, ...]) -> Frame:
        address = registers[0]
        safepoint = self._safepoints[address]
        in_runtime = not self._executable.row_at(address - 1)
        roots = [p for root in safepoint.roots[:_ROOTS] for p in self._roots(root, registers)]
        roots = roots[:_ROOTS]
        return Frame(
            function=safepoint.function,
            line=0 if in_runtime else safepoint.line,
            return_address=address,
            size=safepoint.frame_size,
            in_runtime=in_runtime,
            roots=roots,
            more_roots=sum(root.count for root in safepoint.roots) - len(roots),
        )

    def _roots(self, root: Root, registers: tuple[int, ...]) -> Iterator[Pointer]:
        target, base = self._executable.target, registers[root.register]
        if root.kind == "register":
            yield self._pointer(root.name, base, root_place(root, target))
            return
        for index in range(min(root.count, _FIELDS)):
            offset = root.offset + index * root.stride
            name = f"{root.name}+{index * root.stride}" if index else root.name
            value = self._memory.word(base + offset)
            yield self._pointer(name, value, place(root.register, offset, target))

    def _global_roots(self) -> list[Pointer]:
        roots = (
            self._pointer(f"{descriptor.name}+{offset}" if offset else descriptor.name, value)
            for address, descriptor in self._memory.global_roots()
            for offset, value in self._slots(address, 0, descriptor)
        )
        return [root for root in roots if root.target]

    def _slots(self, address: int, size: int, descriptor: Descriptor) -> list[tuple[int, int]]:
        """The offset and value of each pointer of an object that is not null."""
        stride = descriptor.stride
        starts = (
            range(0, size - self._memory.word_bytes - stride + 1, stride) if stride else range(1)
        )
        offsets = (
            start + offset + index * step
            for start in (starts if descriptor.runs else ())
            for offset, number, step in descriptor.runs
            for index in range(number)
        )
        values = ((at, self._memory.word(address + at)) for at in islice(offsets, _SLOTS_SEARCHED))
        return [(offset, value) for offset, value in values if value]

    def _nearest(self, roots: list[Pointer]) -> list[HeapObject]:
        """Breadth first from the roots."""
        objects: dict[int, HeapObject] = {}
        pointers = list(roots)
        for pointer in pointers:
            found = self._memory.object_at(pointer.value)
            if found and found[0] not in objects and len(objects) < _REACHABLE:
                address, size = found
                described = objects[address] = self._describe(address, size)
                descriptor = self._memory.descriptor(self._memory.header(address))
                slots = [
                    s
                    for s in self._slots(address, size, descriptor)
                    if not 0 <= s[1] - address < size
                ]
                described.fields = [
                    self._pointer(_field_name(at, descriptor), value)
                    for at, value in slots[:_FIELDS]
                ]
                described.more_fields = len(slots) - len(described.fields)
                pointers += described.fields
        return list(objects.values())

    def _describe(self, address: int, size: int) -> HeapObject:
        memory = self._memory
        name, line, _, _ = memory.descriptor(memory.header(address))
        described = HeapObject(address=address, type=name, line=line, size=size)
        text = {"String": memory.word(address) if size > 8 else 0, "str": address}.get(name)
        if text and (owner := memory.object_at(text)):
            described.length = memory.word(text, 4)
            room = sum(owner) - HEADER_BYTES - text - 4
            shown = max(0, min(described.length, _TEXT_BYTES, room))
            described.text = memory.read(text + 4, shown).decode(errors="replace") if shown else ""
        elif name.startswith("Vec<") and size >= memory.word_bytes + 12:
            described.length = memory.word(address + memory.word_bytes, 4)
        return described

    def _is_live(self, header: int) -> bool:
        return header & COLOUR_BITS != self._memory.unreached

    def _census(
        self, all_cells: list[Cells], most: int
    ) -> tuple[list[Group], list[HeapObject], list[HeapObject]]:
        groups: dict[tuple[str, int], Group] = {}
        strings: dict[bool, list[HeapObject]] = {True: [], False: []}
        for cells in all_cells:
            headers = self._memory.headers(cells)
            wanted = set()
            for header, count in Counter(filter(None, headers)).items():
                name, line, _, _ = self._memory.descriptor(header)
                group = groups.setdefault((name, line), Group(type=name, line=line))
                if self._is_live(header):
                    group.live += count
                    group.live_bytes += count * cells.size
                else:
                    group.garbage += count
                    group.garbage_bytes += count * cells.size
                if name == "String" and len(strings[self._is_live(header)]) < most:
                    wanted.add(header)
            for index, header in enumerate(headers if wanted else ()):
                if header in wanted and len(listed := strings[self._is_live(header)]) < most:
                    listed.append(self._describe(cells.first + index * cells.size, cells.size))
        ranked = sorted(groups.values(), key=lambda g: -(g.live_bytes + g.garbage_bytes))
        return ranked[:_GROUPS], strings[True], strings[False]

    def _page_map(self, cells: Cells) -> PageMap:
        states = (
            "." if not h else "L" if self._is_live(h) else "G" for h in self._memory.headers(cells)
        )
        return PageMap(cell=cells.size, cells="".join(states))


def _field_name(offset: int, descriptor: Descriptor) -> str:
    if not descriptor.stride:
        return f"+{offset}"
    index, within = divmod(offset, descriptor.stride)
    return f"[{index}]+{within}" if within else f"[{index}]"
