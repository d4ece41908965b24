"""Sorts the events of LLVM's log into stages.

LLVM takes one function through many passes before it starts on the next, and one loop through
several. A stage is one pass over all functions, so we count how far down the pipeline each
function is, and gather the dumps made at the same point. Every function's own history keeps its
order; only an inlined callee looks further along in its caller than it is by itself.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, cast

from compiler.llvm.dumps.events import MODULE, PRINTER, Event
from compiler.llvm.dumps.remarks import Said, read_remarks
from compiler.trace.rows import Listing

READ = "llvm-read"  # the first step: the module before any pass

_MACHINE_PASS = re.compile(r"(.*) \(([\w-]+)\)")
_NAMED = 16
_LONGEST_PRINTOUT = 20_000

Split = Callable[[str], Iterable[tuple[str, str]]]  # the name and text of each function in a dump
Read = Callable[[str, str], Listing]  # gives the same object again while nothing changes
_Point = tuple[int, int, int]  # module passes, function passes since, loop passes since


class Step(NamedTuple):
    name: str
    functions: dict[str, Listing]  # those that changed, or all of the `module`, by name
    module: str | None = None  # its text, after a pass on the whole module
    note: str = ""
    survivors: frozenset[str] | None = None  # if all that it did was to delete the others
    remarks: Sequence[Said] = ()


class _Unprinted(NamedTuple):
    """Passes whose result LLVM did not print. They are placed at the first loop pass, if any."""

    point: _Point
    passes: dict[str, bool]  # each with whether it works on loops
    remarks: list[Said]


class Timeline:
    """Reads a log while it is written. Only in a `coarse` one can a pass that was filtered out
    have changed anything."""

    def __init__(self, split: Split, read: Read, *, coarse: bool = False) -> None:
        self._split, self._read, self._coarse = split, read, coarse
        self._steps: dict[tuple[_Point, str], Step] = {}
        self._latest: dict[str, Listing] = {}
        self._module_passes = self._walk_ended = 0
        self._position: Counter[str] = Counter()
        self._first_positions: dict[str, int] = {}  # by the title of a pass
        self._inner: dict[str, tuple[int, str]] = {}  # a count, and the last pass's name
        self._unprinted: dict[str, _Unprinted] = {}
        self._function = ""  # of the latest event
        self.heard: list[Said] = []  # from the pass whose event comes next
        self._repeated: set[tuple[str, Said]] = set()

    def read(self, event: Event) -> list[Step]:
        """The steps that are now complete: a pass on the whole module ends all before it."""
        self._add(event)
        self._hear(event.said)
        if event.unit != MODULE:
            return []
        open_points = [(self._module_passes, 1, 0), *(u.point for u in self._unprinted.values())]
        end = min(open_points + [(self._walk_ended, 0, 0)] * bool(self._walk_ended))
        return self._take_steps([key for key in self._steps if key[0] < end])

    def finish(self, result: str = "") -> list[Step]:
        """`result` is the module at the end, which shows what the last unprinted passes did."""
        self._catch_up(result, whole=True)
        return self._take_steps(self._steps)

    def whole_module(self, name: str, text: str) -> Step:
        self._latest = {
            function: self._read(function, body) for function, body in self._split(text)
        }
        return Step(name, {listing.name: listing for listing in self._latest.values()}, text)

    def _new_versions(self, functions: Iterable[tuple[str, str]]) -> dict[str, Listing]:
        """A dump may differ from the last only in what our rows hide."""
        listings = {function: self._read(function, body) for function, body in functions}
        new = {f: each for f, each in listings.items() if each is not self._latest.get(f)}
        self._latest |= new
        return new

    def _take_steps(self, keys: Iterable[tuple[_Point, str]]) -> list[Step]:
        return [self._steps.pop(key) for key in sorted(keys)]

    def _hear(self, text: str) -> None:
        """A pass writes its remarks as it runs, so they follow the dump of the one before."""
        self.heard += read_remarks(text)
        if PRINTER in text:
            pass_, _, printed = text.rpartition(PRINTER)[2].partition("\n")
            if "Printer" in pass_ and printed.strip():
                self.heard.append(Said("", 0, printed.strip()[:_LONGEST_PRINTOUT], printout=True))

    def _take_remarks(self, title: str, function: str, *, changed: bool) -> list[Said]:
        """A pass that runs again and does nothing need not give the same reasons again."""
        if not self.heard:
            return []
        heard = dict.fromkeys(
            r if r.function else r._replace(function=function) for r in self.heard
        )
        self.heard = []
        new = [r for r in heard if changed or r.printout or (title, r) not in self._repeated]
        self._repeated.update((title, remark) for remark in new)
        return new

    def _add(self, event: Event) -> None:
        match event.kind:
            case "start":
                # It differs from our rows in spelling and formats: that is no pass's change.
                self._steps[(0, 0, 0), READ] = self.whole_module(READ, event.dump)
            case "deleted":  # nothing is printed after a pass that deletes its loop
                self._note_unprinted(event.title, on_loop=True)
            case "walked":  # nor when unused functions are deleted after inlining
                self._count_module_pass()
                self._walk_ended = self._walk_ended or self._module_passes
            case "before":
                self._catch_up(event.dump, whole=event.unit == MODULE)
            case "changed" | "unchanged" | "unprinted" if event.unit == MODULE:
                self._add_module_pass(event)
            case "changed" | "unchanged" | "unprinted":
                self._add_function_pass(event)

    def _add_module_pass(self, event: Event) -> None:
        name, changed = _name(event.title), event.kind == "changed"
        self._count_module_pass()
        remarks = self._take_remarks(event.title, "", changed=changed)
        if remarks or changed:
            step = self.whole_module(name, event.dump) if changed else Step(name, {})
            self._steps[(self._module_passes, 0, 0), event.title] = step._replace(remarks=remarks)

    def _add_function_pass(self, event: Event) -> None:
        title, unit = event.title, event.unit
        on_loop = unit.startswith("loop %")
        on_scc = unit.startswith("(") and unit.endswith(")")  # Go has names such as `(*T).f`
        nested = on_loop or on_scc
        name = unit[1:-1] if on_scc else unit
        self._function = unit.partition(" in function ")[2] if on_loop else name
        if not nested:
            # A function that a pass has made joins the others where they met its first pass.
            earlier = self._position.get(unit, self._first_positions.get(title, 0))
            self._first_positions.setdefault(title, earlier)
            self._position[unit] = earlier + 1
            self._inner.pop(unit, None)
        if event.kind == "unprinted" and self._coarse:
            self._note_unprinted(title, on_loop=on_loop)
            return
        versions = self._new_versions(self._split(event.dump)) if event.kind == "changed" else {}
        for function, listing in versions.items():
            self._step(title, function, nested=nested).functions[listing.name] = listing
        alone = self._function if ", " not in self._function or not nested else ""
        for remark in self._take_remarks(title, alone, changed=bool(versions)):
            step = self._step(title, remark.function or self._function, nested=nested)
            cast(list[Said], step.remarks).append(remark)

    def _count_module_pass(self) -> None:
        self._module_passes += 1
        self._position.clear()
        self._first_positions.clear()
        self._inner.clear()

    def _step(self, title: str, function: str, *, nested: bool) -> Step:
        point = self._advance(function, title) if nested else self._point(function)
        long_name = _MACHINE_PASS.fullmatch(title)
        note = f"LLVM's {long_name[1]}" if long_name else ""
        return self._steps.setdefault((point, title), Step(_name(title), {}, note=note, remarks=[]))

    def _point(self, function: str) -> _Point:
        return self._module_passes, self._position[function] + 1, self._inner.get(function, (0,))[0]

    def _advance(self, function: str, title: str) -> _Point:
        """One pass on one loop after another stays one step."""
        count, last = self._inner.get(function, (0, ""))
        self._inner[function] = (count + (title != last), title)
        return self._point(function)

    def _note_unprinted(self, title: str, *, on_loop: bool) -> None:
        function = self._function
        unseen = self._unprinted.get(function)
        if not unseen or (on_loop and not any(unseen.passes.values())):
            passes, remarks = unseen[1:] if unseen else ({}, [])
            point = self._advance(function, "unseen")
            unseen = self._unprinted[function] = _Unprinted(point, passes, remarks)
        unseen.passes[_name(title)] = on_loop
        unseen.remarks.extend(self._take_remarks(title, function, changed=False))

    def _catch_up(self, before: str, *, whole: bool) -> None:
        """Recover the unprinted passes' result: it is the input of the next printed pass."""
        if whole and self._walk_ended:
            survivors = frozenset(function for function, _ in self._split(before))
            step = Step("DeadFunctions", {}, survivors=survivors)
            self._steps[(self._walk_ended, 0, 0), step.name], self._walk_ended = step, 0
        for function, body in self._split(before) if self._unprinted else ():
            if function in self._unprinted:
                point, passes, remarks = self._unprinted.pop(function)
                name, note = next(iter(passes)), ""
                if len(passes) > 1:
                    name = "LoopPasses" if any(passes.values()) else "MinorPasses"
                    note = f"several of LLVM's passes together: {', '.join([*passes][:_NAMED])}"
                step = self._steps.setdefault((point, name), Step(name, {}, note=note, remarks=[]))
                for listing in self._new_versions([(function, body)]).values():
                    step.functions[listing.name] = listing
                cast(list[Said], step.remarks).extend(remarks)
        if whole:
            self._unprinted.clear()  # those functions have been deleted


def _name(title: str) -> str:
    if named := _MACHINE_PASS.fullmatch(title):
        return named[2]
    if " " in title and "<" not in title:
        return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
    return re.split(r"\W", title.removeprefix("llvm::"))[0].removesuffix("Pass")
