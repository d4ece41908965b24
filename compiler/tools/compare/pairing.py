"""Pairs two programs' functions by name, and decides what can be compared of each."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cache

from compiler.ir.types import I32, ArrayType, NumberType, StructType, Type, holds_pointer
from compiler.targets import TARGETS
from compiler.tools.compare import conventions
from compiler.tools.compare.alignment import Rules
from compiler.tools.compare.builds import UNKNOWN, Build, Signature
from compiler.tools.compare.code import Code
from compiler.tools.compare.conventions import Convention, Sample, Seen
from compiler.tools.compare.recording import SCRATCH_BYTES, Log, Probe, Watched
from compiler.tools.compare.regions import Length, Region

Readable = Callable[[str], str]

_ESCAPE = re.compile(r"\$([2-7][0-9a-f])\$")  # as our assembly spells `<` and its like


def pair_names(
    ours: Collection[str], theirs: Collection[str], readable: Readable
) -> dict[str, str]:
    """Equal names, and then those that are equal but for punctuation: `Point.new`, `Point_new`."""

    def by_spelling(names: Iterable[str]) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name in names:
            plain = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), readable(name))
            groups[" ".join(re.findall(r"[^\W_]+", plain.partition("(")[0]))].append(name)
        return groups

    pairs = {name: name for name in ours if name in theirs}
    left, right = (by_spelling(n for n in names if n not in pairs) for names in (ours, theirs))
    unique = (key for key in left if len(left[key]) == len(right.get(key, ())) == 1)
    return pairs | {left[key][0]: right[key][0] for key in unique}


@dataclass
class Side:
    label: str  # "A" or "B"
    source: str
    build: Build
    code: Code
    names: list[str] = field(default_factory=list)  # by the functions' numbers
    conventions: list[Convention] = field(default_factory=list)  # of those that both have

    @property
    def word_bytes(self) -> int:
        return TARGETS[self.build.executable.target].word_bytes


class Pairing:
    """`ours` is the reference, which gives the signatures, and `theirs` the other program."""

    def __init__(self, ours: Side, theirs: Side, readable: Readable) -> None:
        self.ours, self.theirs = ours, theirs
        pairs = pair_names(ours.code.functions, theirs.code.functions, readable)
        ours.names, paired = list(pairs), set(pairs.values())
        theirs.names = [*pairs.values(), *(n for n in theirs.code.functions if n not in paired)]
        self.signatures = [ours.build.signatures.get(name, UNKNOWN) for name in pairs]
        for side in (ours, theirs):
            side.conventions = [conventions.standard(s, side.word_bytes) for s in self.signatures]
        self._unwritten: set[tuple[object, ...]] = set()  # regions that may hold anything
        self.laid_out_otherwise: set[Type] = set()
        self.unreliable: set[tuple[int, int]] = set()  # parameters, with -1 for a result
        self.rules = Rules(
            len(pairs),
            {n for n, signature in enumerate(self.signatures) if signature.is_pure},
            self._with_the_same_calls(pairs),
            ours.names.index("main") if "main" in pairs else None,
            has_all_calls=bool(ours.build.signatures),
        )

    def _with_the_same_calls(self, pairs: dict[str, str]) -> set[int]:
        signatures, active = self.ours.build.signatures, set()

        @cache
        def made(function: str) -> Counter[str]:
            """Calls of paired functions, those by way of others included."""
            active.add(function)
            calls: Counter[str] = Counter()
            own = (
                signatures[function].callees
                if function in signatures
                else self.ours.code.callees(function)
            )
            for callee, count in own.items():
                if callee in pairs:
                    calls[pairs[callee]] += count
                elif callee not in active:
                    calls.update({name: count * n for name, n in made(callee).items()})
            active.discard(function)
            return calls

        return {
            n for n, name in enumerate(pairs) if made(name) == self.theirs.code.callees(pairs[name])
        }

    def learn_conventions(self, ours: Log, theirs: Log) -> bool:
        """From logs with samples. Says whether any is not the standard one."""
        code, before = self.theirs.code, list(self.theirs.conventions)
        seen = [_samples(ours), _samples(theirs)]
        for number, signature in enumerate(self.signatures):
            name = self.theirs.names[number]
            if seen[1][number] and number != self.rules.main:
                self.theirs.conventions[number] = conventions.infer(
                    signature,
                    Seen(seen[0][number], self.ours.word_bytes),
                    Seen(seen[1][number], self.theirs.word_bytes),
                    code.live_at(code.functions[name].start),
                    code.written(name),
                )
        return before != self.theirs.conventions

    def is_placed(self, function: int, parameter: int) -> bool:
        sides = (self.ours, self.theirs)
        return all(side.conventions[function].parameters[parameter] for side in sides)

    def compared_parameters(self, function: int) -> list[int]:
        return [
            number
            for number, parameter in enumerate(self.signatures[function].parameters)
            if parameter.used and isinstance(parameter.type, NumberType)
            if self.is_placed(function, number) and (function, number) not in self.unreliable
        ]

    def compares_result(self, function: int) -> bool:
        placed = all(side.conventions[function].result for side in (self.ours, self.theirs))
        is_number = isinstance(self.signatures[function].result, NumberType)
        return placed and is_number and (function, -1) not in self.unreliable

    def probes(self, function: int) -> list[Probe]:
        signature, probes = self.signatures[function], []
        for region in signature.footprint.regions:
            on_entry, on_return = (
                _identity(function, region, when) not in self._unwritten for when in (True, False)
            )
            on_entry &= _matters_on_entry(region, signature)
            on_return &= region.written
            if (on_entry or on_return) and self._can_compare(region, function):
                probes.append(Probe(region, on_entry, on_return))
        return probes

    def is_laid_out_alike(self, function: int, region: Region) -> bool:
        """Whether that is certain: the other's IR has the same field in the same place."""
        type_ = region.within
        while isinstance(type_, ArrayType):
            type_ = type_.element
        theirs = self.theirs.build.signatures.get(self.theirs.names[function], UNKNOWN)
        is_named = bool(re.search(r"\.[^\W\d]", region.name))
        same = any(other[:4] == region[:4] for other in theirs.footprint.regions)
        return type_ is I32 or (is_named and same)

    def ignore_unwritten(self, function: int, region: Region, on_entry: bool) -> None:
        self._unwritten.add(_identity(function, region, on_entry))

    def _can_compare(self, region: Region, function: int) -> bool:
        if region.within in self.laid_out_otherwise:
            return False
        lengths = [count for count, _ in region.dimensions if isinstance(count, Length)]
        for path in (region.path, *(length.path for length in lengths)):
            if isinstance(path.root, int):
                if not self.is_placed(function, path.root):
                    return False
            elif any(path.root not in s.build.executable.symbols for s in (self.ours, self.theirs)):
                return False
        if self.ours.word_bytes != self.theirs.word_bytes and holds_pointer(region.within):
            return False
        counts = [count for count, _ in region.dimensions]
        first_stride = region.dimensions[0].stride if region.dimensions else 1
        fixed = all(isinstance(count, int) and count for count in counts[1:])
        return (
            fixed
            and 0 < first_stride < SCRATCH_BYTES // 2
            and _row_bytes(region) < SCRATCH_BYTES // 2
        )

    def watched(self, side: Side) -> list[Watched]:
        functions = [Watched(name) for name in side.names]
        for number, signature in enumerate(self.signatures):
            function, convention = functions[number], side.conventions[number]
            function.parameters, function.probes = convention.parameters, self.probes(number)
            function.prints = signature.footprint.prints
            function.arguments = [
                (convention.parameters[n], signature.parameters[n].type)
                for n in self.compared_parameters(number)
            ]
            if self.compares_result(number):
                function.results = [(convention.result, signature.result)]
        return functions

    def unfound(self, function: int) -> bool:
        """Whether some argument's place is unknown, and not just because it was dropped."""
        signature, places = self.signatures[function], self.theirs.conventions[function].parameters
        missing = [n for n, slots in enumerate(places) if not slots]
        usual = conventions.standard(signature, self.theirs.word_bytes, missing).parameters
        return places != usual and any(signature.parameters[n].used for n in missing)


def _identity(function: int, region: Region, on_entry: bool) -> tuple[object, ...]:
    """A struct's field, such as an enum's payload, is the same thing in every function."""
    if isinstance(region.within, StructType) and not region.dimensions:
        return region.within, region.name
    return function, region.path, on_entry


def _row_bytes(region: Region) -> int:
    inner = region.dimensions[1:]
    return sum((count - 1) * stride for count, stride in inner if isinstance(count, int))


def _matters_on_entry(region: Region, signature: Signature) -> bool:
    """An array that is only written counts, since the call may leave most of it as it was."""
    root = region.path.root
    if isinstance(root, int) and signature.parameters[root].is_result:
        return False
    return region.read or bool(region.dimensions)


def _samples(log: Log) -> defaultdict[int, list[Sample]]:
    samples = defaultdict(list)
    for event, detail in sorted(log.details.items()):
        if not log.is_return(event):
            returned = log.details.get(log.partners[event]) if log.partners[event] else None
            samples[log.function(event)].append(
                Sample(detail.slots, returned.slots if returned else None)
            )
    return samples
