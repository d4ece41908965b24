"""Puts the first difference into words, and finds its line in each program."""

from compiler.execute.result import RunResult
from compiler.ir import ieee
from compiler.ir.arith import signed
from compiler.ir.types import I1, PTR, FloatType, NumberType, Type
from compiler.targets import TARGETS
from compiler.tools.compare.alignment import Frame
from compiler.tools.compare.code import SP
from compiler.tools.compare.evidence import OURS, THEIRS, Clobber, Evidence, WrongNumber
from compiler.tools.compare.report import Finding, Kind, Location, OutputDifference

_MOST_CALLERS = 8
_LONGEST_TEXT = 160
_CHECK_FAILED = "fault: "  # how the runtime starts a message, whose line the program gave it

_Spot = tuple[int | None, int | None]  # the call to open the debugger at, and an address
_Spots = tuple[_Spot, _Spot]


def describe(
    evidence: Evidence, results: dict[str, RunResult], output: OutputDifference | None
) -> Finding | None:
    """None if the programs part outside any of their functions."""
    return _Writer(evidence, results, output).finding() if evidence.mismatch.frames else None


def quoted(line: str | None) -> str:
    if line is None:
        return "nothing"
    text = line.removesuffix("\n")
    text = text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)
    shown = "".join(c if c.isprintable() and c != "`" else f"\\x{ord(c):02x}" for c in text)
    return (f"`{shown}`" if text else "an empty line") + " with no newline" * (line[-1:] != "\n")


def ending(result: RunResult) -> str:
    if result.outcome == "exit":
        return f"exits with status {result.exit_code}"
    verb = "faults" if result.outcome == "fault" else "does not end"
    return f"{verb} ({result.message.removeprefix(_CHECK_FAILED)})"


def _number(bits: int, type_: Type) -> str:
    assert isinstance(type_, NumberType)
    bits &= type_.mask
    if isinstance(type_, FloatType):
        return repr(ieee.decode(type_.bits, bits))
    return ("false", "true")[bits] if type_ is I1 else str(signed(bits, type_.bits))


class _Writer:
    def __init__(
        self, evidence: Evidence, results: dict[str, RunResult], output: OutputDifference | None
    ) -> None:
        self._evidence, self._mismatch, self._output = evidence, evidence.mismatch, output
        self._pairing, self._logs, self._sides = evidence.pairing, evidence.logs, evidence.sides
        self._results = [results[side.label] for side in self._sides]
        self._labels = [side.label for side in self._sides]
        self._frames = list(self._mismatch.frames)
        self._a = self._labels.index("A")
        self._b = 1 - self._a

    def finding(self) -> Finding:
        writers = {
            "call": self._call,
            "memory-in": self._memory,
            "return": self._return,
            "memory-out": self._memory,
            "print": self._print,
            "end": self._end,
        }
        kind, message, spots = writers[self._mismatch.kind]()
        chain = [frame.theirs for frame in self._frames]
        if clobber := self._evidence.clobber():
            cause, spot = self._clobber(clobber)
            kind, message, spots = "register", f"{cause}; then {message}", (spots[OURS], spot)
            chain.append(self._logs[THEIRS].partners[clobber.returned])
        numbers = [self._logs[THEIRS].function(event) for event in chain[-_MOST_CALLERS - 1 :]]
        *callers, blamed = [self._name(number) for number in numbers]
        a, b = (self._location(side, *spots[side]) for side in (self._a, self._b))
        return Finding(kind=kind, function=blamed, message=message, a=a, b=b, callers=callers[::-1])

    def _name(self, function: int) -> str:
        names = self._sides[self._b].names
        return names[function] if function < len(names) else self._sides[THEIRS].names[function]

    def _location(self, side: int, call: int | None, site: int | None) -> Location | None:
        if call is None:
            return None
        log, own = self._logs[side], self._sides[side]
        function = log.function(call)
        name = own.names[function]
        row = own.build.executable.row_at(site or own.code.functions[name].start)
        line = row.line if row and row.line else None
        text = own.source.split("\n")[line - 1 : line] if line else []
        return Location(
            line=line,
            text="".join(text).strip()[:_LONGEST_TEXT],
            function=name,
            number=log.numbers[call],
            stage=own.build.stage,
        )

    def _shown(self, side: int, event: int) -> str:
        """The call, with a number for each argument that has one, and otherwise its name."""
        function = self._logs[side].function(event)
        if function >= self._pairing.rules.common or event not in self._evidence.details[side]:
            return f"`{self._name(function)}`"
        parameters = self._pairing.signatures[function].parameters
        values = self._evidence.arguments(side, event)
        listed = [
            _number(values[n], p.type) if n in values else p.name if p.type is PTR else "_"
            for n, p in enumerate(parameters)
            if not p.is_result
        ]
        known = self._sides[OURS].build.signatures and function != self._pairing.rules.main
        return (
            f"`{self._name(function)}({', '.join(listed)})`"
            if known
            else f"`{self._name(function)}`"
        )

    def _running(self) -> str:
        return self._shown(THEIRS, self._frames[-1].theirs)

    def _versus(self, ours: str, theirs: str) -> str:
        """B's, and then A's."""
        texts = (ours, theirs)
        return f"{texts[self._b]}, expected {texts[self._a]}"

    def _paired(self) -> Frame:
        return next((f for f in reversed(self._frames) if f.ours is not None), self._frames[-1])

    def _site(self, side: int, event: int) -> int:
        log = self._logs[side]
        return log.sites[event] if event < log.count else log.last_site

    def _call(self) -> tuple[Kind, str, _Spots]:
        event, expected = self._mismatch.theirs, self._evidence.expected
        made, theirs = self._shown(THEIRS, event), (event, self._site(THEIRS, event))
        us, them = self._labels
        if expected is None:
            frame = self._paired()
            message = f"{self._running()} called {made} in {them}, where {us} makes no further call"
            return "call", message, ((frame.ours, self._site(OURS, frame.end)), theirs)
        spots = ((expected, self._site(OURS, expected)), theirs)
        wanted = self._shown(OURS, expected)
        if wanted == made:
            return self._printed_before(expected, event, f"before it called {made}", spots)
        is_same = self._logs[OURS].function(expected) == self._logs[THEIRS].function(event)
        message = f"{self._running()} called {self._versus(wanted, made)}"
        return "arguments" if is_same else "call", message, spots

    def _printed_before(
        self, ours: int, theirs: int, when: str, spots: _Spots
    ) -> tuple[Kind, str, _Spots]:
        """The other has printed nothing wrong so far, so it has printed less, or the rest later."""
        printed = [
            self._evidence.details[side][event].printed for side, event in enumerate((ours, theirs))
        ]
        if printed[OURS] == printed[THEIRS]:
            return "call", f"{self._running()} made its calls in another order, {when}", spots
        more = printed.index(max(printed))
        text = self._results[more].stdout_bytes[min(printed) : max(printed)]
        line = quoted(text.decode(errors="backslashreplace").partition("\n")[0] + "\n")
        verb = "printed" if more == self._b else "did not print"
        spots = (self._paired().ours, spots[OURS][1]), (self._frames[-1].theirs, spots[THEIRS][1])
        return "output", f"{self._running()} {verb} {line} {when}, unlike A", spots

    def _return(self) -> tuple[Kind, str, _Spots]:
        frame, (ours, theirs) = self._frames[-1], self._mismatch[1:3]
        spots = ((frame.ours, self._site(OURS, ours)), (frame.theirs, self._site(THEIRS, theirs)))
        us, them = self._labels
        if ours == self._logs[OURS].count:
            how = ending(self._results[OURS])
            return "ending", f"{self._running()} returned in {them}, but in it {us} {how}", spots
        results = self._evidence.result(OURS, ours), self._evidence.result(THEIRS, theirs)
        if results[OURS] == results[THEIRS]:
            return self._printed_before(ours, theirs, "before it returned", spots)
        type_ = self._pairing.signatures[self._logs[THEIRS].function(theirs)].result
        texts = (_number(result or 0, type_) for result in results)
        return "result", f"{self._running()} returned {self._versus(*texts)}", spots

    def _memory(self) -> tuple[Kind, str, _Spots]:
        kind, ours, theirs = self._mismatch[:3]
        wrong = [number for number in self._evidence.wrong_numbers if not number.is_unwritten]
        wrong.sort(key=lambda number: number.region.name[-1:].isdigit())  # named fields first
        more = f" ({len(wrong) - 1:,} more differ)" * (len(wrong) > 1)
        value = self._value(wrong[0], self._logs[THEIRS].function(theirs)) + more
        if kind == "memory-out":
            frame = self._frames[-1]
            if len(self._frames) == 1 or not self._evidence.was_wrong_before(wrong[0]):
                spots = (
                    (frame.ours, self._site(OURS, ours)),
                    (frame.theirs, self._site(THEIRS, theirs)),
                )
                return "memory", f"{self._running()} left {value}", spots
            assert frame.ours is not None
            ours, theirs = frame.ours, self._frames.pop().theirs
        message = f"{self._running()} called {self._shown(THEIRS, theirs)} with {value}"
        return (
            "memory",
            message,
            ((ours, self._site(OURS, ours)), (theirs, self._site(THEIRS, theirs))),
        )

    def _value(self, wrong: WrongNumber, function: int) -> str:
        region, root = wrong.region, wrong.region.path.root
        name = (
            root
            if isinstance(root, str)
            else self._pairing.signatures[function].parameters[root].name
        )
        name = (
            name + region.name.format(*wrong.indices)
            if region.name
            else "*" * (name != root) + name
        )
        texts = (
            _number(int.from_bytes(data, "little"), region.type) if data else "nothing"
            for data in (wrong.expected_bytes, wrong.found_bytes)
        )
        return f"`{name}` = {self._versus(*texts)}"

    def _print(self) -> tuple[Kind, str, _Spots]:
        ours, theirs = self._logs
        frame, output = self._paired(), self._output
        assert output
        is_within = frame.ours is not None and frame.ours < ours.wrong_event <= frame.end
        spots = (
            (frame.ours, ours.wrong_site if is_within else None),
            (self._frames[-1].theirs, theirs.wrong_site),
        )
        lines = f"{quoted(output.b)}, expected {quoted(output.a)}"
        return "output", f"{self._running()} printed {lines}", spots

    def _end(self) -> tuple[Kind, str, _Spots]:
        ours, theirs = self._logs
        us, them = self._labels
        site = theirs.last_site
        if self._results[THEIRS].outcome == "limit":
            # A loop may be anywhere in the calls under way. It is in the last that is not young.
            while (
                len(self._frames) > 1
                and theirs.ages.get(self._frames[-1].theirs, 0) < theirs.blocks // 2
            ):
                site = theirs.sites[self._frames.pop().theirs]
        elif (line := theirs.result.line) and not theirs.result.message.startswith(_CHECK_FAILED):
            rows = self._sides[THEIRS].build.executable.rows
            site = next((row.offset for row in rows if row.line == line), site)
        frame, how = self._paired(), ending(self._results[THEIRS])
        spots: _Spots = (frame.ours, self._site(OURS, frame.end)), (self._frames[-1].theirs, site)
        if self._results[THEIRS].outcome == "limit":
            message = f"{self._running()} never returned in {them}, which was stopped at a limit"
        elif self._output and how == ending(self._results[OURS]):
            missing = quoted(self._output.a if them == "B" else self._output.b)
            message = f"{self._running()} ended {them}'s run before it printed {missing}"
            spots = (frame.ours, ours.wrong_site or None), spots[THEIRS]
        else:
            returns = (
                frame.end < ours.count and theirs.function(frame.theirs) != self._pairing.rules.main
            )
            instead = "returns from that call" if returns else ending(self._results[OURS])
            message = f"in {self._running()}, {them} {how}, where {us} {instead}"
        return "ending", message, spots

    def _clobber(self, clobber: Clobber) -> tuple[str, _Spot]:
        log, side = self._logs[THEIRS], self._sides[THEIRS]
        register = TARGETS[side.build.executable.target].general.registers[clobber.register]
        name, entry = self._name(log.function(clobber.returned)), log.partners[clobber.returned]
        row = side.build.executable.row_at(log.sites[clobber.reader])
        reader = f"`{row.function}`" if row else "its caller"
        if clobber.register == SP:  # its first write is right, and some later one fails to undo it
            return f"`{name}` did not restore `{register}`", (entry, log.sites[clobber.returned])
        code = side.code.functions[side.names[log.function(entry)]]
        writes = (at for at in code if side.code.instructions[at].writes >> clobber.register & 1)
        cause = f"`{name}` did not restore `{register}`, which {reader} still needed"
        return cause, (entry, next(writes, log.sites[clobber.returned]))
