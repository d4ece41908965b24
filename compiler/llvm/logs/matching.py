"""Gives a function's rows ids that last from dump to dump.

A log has no ids, and most of its values have only a number that the next pass gives out anew. So
lines are paired as in Heckel's diff: first those that are alone of their kind, then their operands
and neighbours. A value keeps the number that it was first seen with, as in `%v7`.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from itertools import count

from compiler.llvm.logs.lines import LABEL, MACHINE_BLOCK, PARAM, Line, Place
from compiler.support.diagnostics import Span
from compiler.trace.rows import BlockRows, Edge, Listing, Row

_MOST_CANDIDATES = 8


class _Pairing:
    """`found` has, for each new line, the position of the old one whose id it inherits."""

    def __init__(self, olds: list[Line], news: list[Line]) -> None:
        self._olds, self._news = olds, news
        self.found: list[int | None] = [None] * len(news)
        self._free = [True] * len(olds)
        self._old_at = {line.name: at for at, line in enumerate(olds) if line.name}
        self._new_at = {line.name: at for at, line in enumerate(news) if line.name}
        if olds:
            self._pair_all()

    def _pair_all(self) -> None:
        olds, news = self._olds, self._news
        self._pair(0, 0)
        for name, at in self._new_at.items():
            numbered = name[1:].isdigit() or MACHINE_BLOCK.fullmatch(name)
            old = None if numbered else self._old_at.get(name)
            if old is not None and (olds[old].opcode == LABEL) == (news[at].opcode == LABEL):
                self._pair(old, at)
        self._pair_params()
        old_counts, new_counts = (Counter([line[0] for line in lines]) for lines in (olds, news))
        alone = {line[0]: at for at, line in enumerate(olds) if old_counts[line[0]] == 1}
        for at, line in enumerate(news):
            if line[0] in alone and new_counts[line[0]] == 1:
                self._pair_with_operands(alone[line[0]], at)
        self._pair_neighbours(self._reads_the_same)
        if None in self.found and True in self._free:
            self._pair_in_order(lambda line: line.template, self._reads_the_same)
            self._pair_neighbours(lambda old, new: old.template == new.template)
            self._pair_in_order(lambda line: line.registers and (line.opcode, line.registers))
            self._pair_neighbours(lambda old, new: old.opcode == new.opcode)
            self._pair_in_order(lambda line: line.opcode != LABEL and line.template)

    def _pair(self, old: int, new: int) -> bool:
        if self.found[new] is not None or not self._free[old]:
            return False
        self.found[new], self._free[old] = old, False
        return True

    def _pair_params(self) -> None:
        olds, news = (
            [at for at, line in enumerate(lines) if line.opcode == PARAM]
            for lines in (self._olds, self._news)
        )
        for old, new in zip(olds, news, strict=True) if len(olds) == len(news) else ():
            self._pair(old, new)

    def _pair_with_operands(self, old: int, new: int) -> None:
        """Two lines of one template, and then what they read, as far as that is alike."""
        olds, news, waiting = self._olds, self._news, [(old, new)]
        while waiting:
            old, new = waiting.pop()
            if not self._pair(old, new):
                continue
            for was, now in zip(olds[old].numbers, news[new].numbers, strict=False):
                a, b = self._old_at.get(was), self._new_at.get(now)
                if a and b and self.found[b] is None and olds[a].template == news[b].template:
                    waiting.append((a, b))

    def _reads_the_same(self, old: Line, new: Line) -> bool:
        """As far as is known yet."""
        if old.template != new.template:
            return False
        for was, now in zip(old.numbers, new.numbers, strict=True):
            a, b = self._old_at.get(was), self._new_at.get(now)
            if a and b and self.found[b] != a and (self.found[b] is not None or not self._free[a]):
                return False
        return True

    def _pair_neighbours(self, alike: Callable[[Line, Line], bool]) -> None:
        olds, news, found, free = self._olds, self._news, self.found, self._free
        unpaired = [at for at, old in enumerate(found) if old is None]
        for step, order in ((1, unpaired), (-1, unpaired[::-1])):
            for at in order:
                beside = found[at - step] if at - step < len(news) else len(olds)
                if found[at] is not None or beside is None or not 0 <= beside + step < len(olds):
                    continue
                if free[beside + step] and alike(olds[beside + step], news[at]):
                    self._pair_with_operands(beside + step, at)

    def _pair_in_order(
        self, key: Callable[[Line], Hashable], alike: Callable[[Line, Line], bool] | None = None
    ) -> None:
        candidates: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for at, line in enumerate(self._olds):
            if self._free[at] and (kind := key(line)):
                candidates[kind].append(at)
        for at, line in enumerate(self._news) if candidates else ():
            queue = candidates.get(key(line)) if self.found[at] is None else None
            while queue and not self._free[queue[0]]:
                queue.popleft()
            for old, _ in zip(queue or (), range(_MOST_CANDIDATES), strict=False):
                if self._free[old] and (not alike or alike(self._olds[old], line)):
                    self._pair_with_operands(old, at)
                    break


class History:
    """One function from dump to dump."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._new_ids = count(1)
        self._lines: list[Line] = []
        self._ids: list[int] = []
        self._shown: dict[int, str] = {}  # by id, the names that stand for numbers
        self._taken: set[str] = set()

    def start_over(self) -> None:
        """Machine code has nothing in common with the IR, but must not use its ids."""
        self._lines = []

    def listing(self, places: list[Place], lines: list[Line], first_line: int) -> Listing:
        pairing = _Pairing(self._lines, lines)
        ids = [next(self._new_ids) if old is None else self._ids[old] for old in pairing.found]
        self._lines, self._ids = lines, ids
        names = self._names(lines, ids)
        block_ids = {
            line.name: i for line, i in zip(lines, ids, strict=True) if line.opcode == LABEL
        }

        def shown(refs: tuple[str, ...]) -> tuple[str, ...]:
            return tuple([names.get(ref, ref) for ref in refs]) if names else refs

        params: list[Row] = []
        blocks: list[BlockRows] = []
        rows, edges = params, list[Edge]()
        spans = [
            Span(first_line + at, column, first_line + at, end) if first_line else None
            for at, column, end in places
        ]
        for line, id_, span in zip(lines[1:], ids[1:], spans[1:], strict=True):
            template, numbers, opcode, name, uses, targets, registers = line
            text = template % (shown(numbers) if numbers else ())
            if opcode == LABEL:
                rows, edges = [], []
                blocks.append(BlockRows(id_, names.get(name, name)[1:], rows, edges, span))
            else:
                defs = (names.get(name, name),) if name else registers
                rows.append(Row(id_, text, opcode, defs, shown(uses), span))
            if targets:
                edges += [Edge(block_ids[to], label) for to, label in targets if to in block_ids]
        header = lines[0].template % shown(lines[0].numbers)
        return Listing(self._name, header, blocks, "}" * header.endswith("{"), params, spans[0])

    def _names(self, lines: list[Line], ids: list[int]) -> dict[str, str]:
        names, written = {}, {line.name for line in lines}
        for line, id_ in zip(lines, ids, strict=True):
            if line.name[1:].isdigit():
                name = self._shown.get(id_)
                if name is None or name in written:
                    name = f"%{'bb' if line.opcode == LABEL else 'v'}{line.name[1:]}"
                    while name in self._taken or name in written:
                        name += f".{id_}"
                    self._shown[id_] = name
                    self._taken.add(name)
                names[line.name] = name
        return names
