"""Runs both programs again and again, until the first difference between their calls stands firm.

A mismatch in the logs is only a suspect. It is dropped, and the search repeated, if the reference
never wrote that memory, or if the other program merely lays the type out in another way. It is
looked at more closely if calls before it had no hash of their memory. A log has a fixed size, so a
long run is gone through a part at a time.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace as with_fields
from time import monotonic

from msgspec.structs import replace

from compiler.execute.result import RunResult
from compiler.support.limits import Limits
from compiler.support.options import RunOptions
from compiler.tools.compare import recording
from compiler.tools.compare.alignment import Mismatch, first_mismatch
from compiler.tools.compare.evidence import Evidence, WrongNumber, events_to_show
from compiler.tools.compare.pairing import Pairing, Side
from compiler.tools.compare.recording import NEVER, Log, Request

_ALLOWANCE = 1 << 31  # for hashing memory in one run, among all functions
_MOST_DISMISSED = 24
_MOST_CLOSER_LOOKS = 4
_ENDLESS = 5  # a program that did not end may run this many times as long as the other
_LEAST_BLOCKS, _MOST_BLOCKS = 1_000_000, 200_000_000


class NoBlameError(Exception):
    """Says why no call can be blamed."""


class RebuiltError(NoBlameError):
    """A build does not behave as the program that it was made from."""

    def __init__(self, side: Side) -> None:
        super().__init__(f"{side.label} behaves differently when it is built without optimisation")
        self.side = side


class Search:
    def __init__(
        self,
        pairing: Pairing,
        results: Mapping[str, RunResult],
        first_wrong_byte: int,
        run: tuple[bytes, RunOptions, Limits],
        deadline: float,
    ) -> None:
        """`results` are those of the programs as given, by their labels."""
        self.pairing, self._results, self._run, self._deadline = pairing, results, run, deadline
        self._sides = (pairing.ours, pairing.theirs)
        self._first_wrong_byte = first_wrong_byte
        self.quiet: set[int] = set()  # functions that are left out of the logs
        self._start = {side.label: 0 for side in self._sides}  # the call at which the log begins
        self._dense: dict[str, dict[int, range]] = {side.label: {} for side in self._sides}
        self._most_blocks = {side.label: NEVER for side in self._sides}
        with_memory = sum(bool(pairing.probes(n)) for n in range(pairing.rules.common))
        self._allowance = _ALLOWANCE // max(with_memory, 8)

    def run(self) -> Evidence:
        logs = self._first_logs()
        settled: Evidence | None = None
        dismissed = looks = 0
        try:
            while dismissed < _MOST_DISMISSED:
                mismatch = first_mismatch(*logs, self.pairing.rules)
                if mismatch.kind == "unlogged" and self._move_on(logs, mismatch):
                    settled = None
                elif self._dismiss(evidence := self._evidence(logs, mismatch)):
                    dismissed += 1
                else:
                    has_moved = not settled or settled.mismatch[:3] != mismatch[:3]
                    settled, looks = evidence, looks + 1
                    if not (
                        has_moved and looks <= _MOST_CLOSER_LOOKS and self._look_closer(evidence)
                    ):
                        return settled
                logs = self._record(self._sides[0]), self._record(self._sides[1])
            raise NoBlameError("too much of their memory differs in ways that may be harmless")
        except NoBlameError:
            if settled:
                return settled
            raise

    def _first_logs(self) -> tuple[Log, Log]:
        """A program that never ends goes second, so that the other can say how long is too long."""
        logs: dict[str, Log] = {}
        for side in sorted(self._sides, key=self._is_endless):
            if self._is_endless(side):
                self._most_blocks[side.label] = next(
                    map(self._too_long, logs.values()), _MOST_BLOCKS
                )
            logs[side.label] = log = self._record(side, sampling=True)
            if not _is_consistent(log, self._results[side.label]):
                raise RebuiltError(side)
        ours, theirs = (logs[side.label] for side in self._sides)
        if self.pairing.learn_conventions(ours, theirs):
            return self._record(self._sides[0]), self._record(self._sides[1])
        return ours, theirs

    def _too_long(self, other: Log) -> int:
        """In blocks, each of which has an instruction at least."""
        ended = [r.instructions or 0 for r in self._results.values() if r.outcome != "limit"]
        blocks = other.blocks if other.is_whole else max(ended, default=_MOST_BLOCKS)
        return _ENDLESS * blocks + _LEAST_BLOCKS

    def _is_endless(self, side: Side) -> bool:
        return self._results[side.label].outcome == "limit"

    def _request(self, side: Side) -> Request:
        functions = self.pairing.watched(side)
        for number, function in enumerate(functions):
            function.quiet = number in self.quiet
            function.dense = self._dense[side.label].get(number, range(0))
        label = side.label
        return Request(
            functions,
            self._first_wrong_byte,
            self._allowance,
            self._most_blocks[label],
            self._start[label],
        )

    def _record(
        self,
        side: Side,
        sampling: bool = False,
        wanted: Sequence[int] = (),
        changes: Mapping[int, bytes] | None = None,
        most_blocks: int = NEVER,
    ) -> Log:
        stdin, options, limits = self._run
        request = self._request(side)
        request = with_fields(request, sampling=sampling, wanted=wanted, changes=changes or {})
        request.most_blocks = min(request.most_blocks, most_blocks)
        if (seconds := self._deadline - monotonic()) > 0:
            log = recording.record(
                side.code, request, stdin, options, replace(limits, run_seconds=seconds)
            )
            if log and monotonic() < self._deadline:
                return log
        raise NoBlameError("following their calls took longer than the time limit allows")

    def _evidence(self, logs: tuple[Log, Log], mismatch: Mismatch) -> Evidence:
        if mismatch.kind == "unlogged":  # the reference has a whole log of other calls of it
            mismatch = mismatch._replace(kind="call")
        wanted = events_to_show(mismatch, *logs)
        details = [
            self._record(side, wanted=events).details if events else {}
            for side, events in zip(self._sides, wanted, strict=True)
        ]
        if any(set(events) - set(shown) for events, shown in zip(wanted, details, strict=True)):
            raise NoBlameError("a program does not do the same each time that it runs")
        return Evidence(self.pairing, mismatch, logs, (details[0], details[1]))

    def _dismiss(self, evidence: Evidence) -> bool:
        """Whether the mismatch means nothing. If so, its like will not be compared again."""
        pairing = self.pairing
        if unwritten := evidence.unwritten_values():
            pairing.unreliable |= unwritten
            return True
        if not evidence.mismatch.kind.startswith("memory"):
            return False
        wrong = evidence.wrong_numbers
        if not wrong:
            raise NoBlameError("a program does not do the same each time that it runs")
        function = evidence.logs[1].function(evidence.mismatch.theirs)
        if all(number.is_unwritten for number in wrong):
            for region in {number.region for number in wrong}:
                pairing.ignore_unwritten(function, region, evidence.mismatch.kind == "memory-in")
            return True
        wrong = [number for number in wrong if not number.is_unwritten]
        regions = {number.region for number in wrong}
        types = {r.within for r in regions if not pairing.is_laid_out_alike(function, r)}
        if types and self._is_another_layout(evidence, wrong):
            pairing.laid_out_otherwise |= types
            return True
        return False

    def _is_another_layout(self, evidence: Evidence, wrong: list[WrongNumber]) -> bool:
        """Gives the reference the other's numbers. If they are just wrong, it goes wrong in the
        same way, and follows the other at least as far as before. If they only seemed wrong because
        they were read from the wrong places, the two part sooner."""
        (ours, theirs), mismatch, rules = evidence.logs, evidence.mismatch, self.pairing.rules
        changes = {n.address: n.found_bytes for n in wrong if n.found_bytes and n.expected_bytes}
        if not changes:  # only a length differs, or a pointer leads nowhere
            return theirs.numbers[mismatch.theirs] == 1
        longest = 2 * ours.blocks + _LEAST_BLOCKS
        changed = self._record(
            self._sides[0], wanted=[mismatch.ours], changes=changes, most_blocks=longest
        )
        then = first_mismatch(changed, theirs, rules)
        suspect = theirs.function(mismatch.frames[-1].theirs) if mismatch.frames else None
        if then.kind == "memory-out" and theirs.function(then.theirs) != suspect:
            return True  # another function would have to be wrong too

        def reach(log: Log) -> tuple[int, int]:
            printed = common_length(log.result.stdout_bytes, theirs.result.stdout_bytes)
            return first_mismatch(log, theirs, rules, memory=False).theirs, printed

        return reach(changed) < reach(ours)

    def _move_on(self, logs: tuple[Log, Log], mismatch: Mismatch) -> bool:
        """A log is full. The next starts where they last agreed. If that gains little, the
        reference is busy with calls that the other inlined, and those are left out."""
        ours, theirs = logs
        if not (ours.is_full or theirs.is_full):
            raise NoBlameError("their calls agree for as far as they could be followed")
        if max(mismatch.agreed) > recording.CAPACITY // 4:
            starts = [log.clocks[event] for log, event in zip(logs, mismatch.agreed, strict=True)]
            if starts[1] > self._start[self._sides[1].label]:
                self._start = {side.label: n for side, n in zip(self._sides, starts, strict=True)}
                return True
        full = theirs if mismatch.theirs == theirs.count else ours
        busiest = Counter(full.tags).most_common(1)[0][0] >> 1
        if full is ours and theirs.tags[mismatch.theirs] == busiest << 1:
            return False
        if busiest in self.quiet or busiest == self.pairing.rules.main:
            raise NoBlameError("their calls agree for as far as they could be followed")
        self.quiet.add(busiest)
        return True

    def _look_closer(self, evidence: Evidence) -> bool:
        """Arranges to hash the memory of all calls just before the mismatch, if that is news."""
        mismatch, is_news = evidence.mismatch, False
        ends = (mismatch.ours, mismatch.theirs)
        for side, log, end in zip(self._sides, evidence.logs, ends, strict=True):
            for function in range(self.pairing.rules.common):
                dearest = 2 * log.dearest[function]
                if function in self.quiet or not dearest:
                    continue
                last = log.last_number(function, end)
                if last * dearest > self._allowance:
                    first = max(last - self._allowance // dearest, 1)
                    self._dense[side.label][function] = range(first, last + 1)
                    is_news = True
        return is_news


def common_length(a: bytes, b: bytes) -> int:
    return next(
        (n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )


def _is_consistent(log: Log, given: RunResult) -> bool:
    result = log.result
    if not log.is_whole or given.outcome == "limit":
        shorter = min(len(result.stdout_bytes), len(given.stdout_bytes))
        agrees = result.stdout_bytes[:shorter] == given.stdout_bytes[:shorter]
        return agrees and not (log.is_whole and log.blocks < (given.instructions or 0) // 1000)
    ending = (result.outcome, result.exit_code) == (given.outcome, given.exit_code)
    return ending and result.stdout_bytes == given.stdout_bytes
