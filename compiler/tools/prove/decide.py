"""Chooses the verdict: cheap proofs first, then a search for a difference, then dearer proofs."""

import gc
from collections.abc import Callable
from contextlib import suppress
from time import process_time

from compiler.ir.nodes import Function
from compiler.support.options import Options
from compiler.tools.prove import callees
from compiler.tools.prove.concrete.inputs import Inventor, from_hint
from compiler.tools.prove.concrete.replay import replay
from compiler.tools.prove.concrete.runs import Input
from compiler.tools.prove.formulas.solver import OutOfTimeError, Solver
from compiler.tools.prove.namesakes import find_gap
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.symbolic.attempt import Attempt
from compiler.tools.prove.symbolic.sides import Strategy
from compiler.tools.prove.verdicts import Proof, UnmodelledError, Verdict

_BOUNDS = ((2, 0), (8, 6000))  # trips, and steps beyond them that no input avoids
_SHORT_RUN, _LONG_RUN = 40_000, 400_000  # instructions
_DEEPEST = 3  # levels of recursion
_MOST_TRIALS = 150
_FIRST_SECONDS = 0.4  # most proofs take less, and most wrong changes fail a few quick tests


class _DecidedError(Exception):
    """Ends the search."""


def decide(
    before: Function,
    after: Function,
    stage: str,
    options: Options,
    seconds: float,
    report: Callable[[Proof], None],
) -> None:
    """`report` hears each better verdict, and last of all the final one."""
    report(Search(Pair(before, after, stage, options), seconds, report).run())


class Search:
    """`proof` is at all times the best verdict so far, and `report` hears of each change."""

    def __init__(self, pair: Pair, seconds: float, report: Callable[[Proof], None]) -> None:
        self.pair, self._seconds, self._report = pair, seconds, report
        self._deadline = process_time() + seconds
        self._solver = Solver(self._deadline)
        self._inventor, self._trials = Inventor(pair, seed=0), 0
        self._failed: list[Attempt] = []  # whose hints have yet to be followed
        self._tried: dict[Strategy, Attempt | None] = {}
        self.proof = self._say("unknown", "")  # which is reported as a lack of time

    def run(self) -> Proof:
        try:
            self.pair.prepare()
            self._search()
        except UnmodelledError as error:
            self._say_unmodelled(error)
        except _DecidedError:
            pass
        return self.proof

    def _search(self) -> None:
        pair = self.pair
        plain = Strategy(inline=callees.must_inline(pair), is_thorough=not pair.stage)
        if pair.stage == "vectorize":  # its loops cannot be paired, and only long runs enter them
            self._try_at_random(0.4, _MOST_TRIALS // 3)
            self._unroll(plain._replace(uses_facts=bool(pair.facts)))
            return self._try_at_random(1, _MOST_TRIALS)
        first = self._attempt(plain, share=min(0.4, _FIRST_SECONDS / self._seconds))
        self._try_at_random(0.03, 12)
        informed = plain._replace(uses_facts=bool(pair.facts))
        first = self._attempt(informed, share=0.55) or first
        if first and self._has_loops(first):
            before = first.world.before
            if len(before.plans) < len(before.graph.forest.loops):
                self._attempt(informed._replace(skips_loops=True), share=0.2)
            self._attempt(informed._replace(is_thorough=True), share=0.5)
        self._follow_hints()
        opened = informed._replace(inline=callees.with_unmatched(pair, plain.inline))
        if opened.inline != plain.inline:
            self._attempt(opened._replace(is_thorough=True), share=0.4)
            self._attempt(opened._replace(is_thorough=True, skips_loops=True), share=0.2)
        self._try_at_random(0.07, _MOST_TRIALS // 3)
        self._unroll(opened)
        if self.proof.verdict != "bounded":
            self._unroll(opened._replace(inline=callees.all_callees(pair)))
        self._try_at_random(0.1, _MOST_TRIALS)

    def _unroll(self, strategy: Strategy) -> None:
        strategy = strategy._replace(pairs_loops=False, is_thorough=False)
        is_recursive = callees.is_recursive(self.pair, strategy.inline)
        for bound, certain in _BOUNDS:
            depth = min(bound, _DEEPEST) if is_recursive else 0
            deeper = strategy._replace(bound=bound, certain_steps=certain, depth=depth)
            attempt = self._attempt(deeper, share=0.4)
            self._follow_hints()
            if not attempt or attempt.failure:
                break

    def _attempt(self, strategy: Strategy, share: float) -> Attempt | None:
        """It may use this share of the time that is left."""
        if strategy in self._tried:
            return self._tried[strategy]
        self._tried[strategy] = None
        self._allow(share)
        try:
            attempt = self._tried[strategy] = Attempt(self.pair, strategy, self._solver)
        except OutOfTimeError:
            # The solver remembers its answers, so a second try gets further.
            del self._tried[strategy]
            return None
        except UnmodelledError as error:
            is_plain = strategy.pairs_loops and not strategy.skips_loops
            if is_plain and not self.proof.detail:  # or else the strategy itself is to blame
                self._say_unmodelled(error)
            return None
        if attempt.failure is None:
            self._accept(attempt)
        elif not self.proof.detail:
            why = (
                "time: the solver gave up on showing" if attempt.failure.is_too_hard else "no proof"
            )
            self._say(
                "unknown", f"{why} that {attempt.failure.what}, and no input found that differs"
            )
        if attempt.failure:
            self._failed.append(attempt)
        return attempt

    def _allow(self, share: float) -> None:
        now = process_time()
        self._solver.deadline = now + share * (self._deadline - now)

    def _accept(self, attempt: Attempt) -> None:
        if gap := find_gap(attempt):
            if self.proof.verdict == "unknown":
                self._say("unknown", gap)
            return
        assumptions = list(attempt.world.assumed)
        calls = any(callee.blocks for callee in attempt.leader.callees) and self.pair.stage
        tail = "; each function that it calls has a verdict of its own" if calls else ""
        if attempt.bound is None:
            loops = " and any number of trips" if self._has_loops(attempt) else ""
            self._say("proved", f"the same for every input{loops}{tail}", assumptions)
            raise _DecidedError
        if attempt.bound > (self.proof.bound or 0):
            within = f"{attempt.bound} trips of each loop"
            if depth := attempt.world.strategy.depth:
                within += f" and {depth} levels of recursion"
            self._say("bounded", f"no difference within {within}{tail}", assumptions, attempt.bound)

    def _has_loops(self, attempt: Attempt) -> bool:
        return any(side.graph.forest.loops for side in (attempt.world.before, attempt.world.after))

    def _follow_hints(self) -> None:
        self._allow(0.4)
        failed, self._failed = self._failed, []
        with suppress(OutOfTimeError):
            for attempt in reversed(failed):
                for hint in attempt.hints:
                    for given in from_hint(attempt, hint):
                        self._solver.check_time()
                        self._replay(given, _LONG_RUN)

    def _try_at_random(self, share: float, total: int) -> None:
        end = min(process_time() + share * self._seconds, self._deadline)
        while self._trials < total and process_time() < end:
            given = self._inventor.input(self._trials)
            self._trials += 1
            self._replay(given, _LONG_RUN if self._inventor.is_long else _SHORT_RUN)

    def _replay(self, given: Input, steps: int) -> None:
        found = replay(self.pair, given, self._inventor, steps)
        gc.collect(0)  # a run is a cycle, and may hold a heap and a simulated processor
        if found:
            detail, example = found
            self.proof = Proof(
                stage="",
                function=self.pair.before.name,
                verdict="differs",
                detail=detail,
                counterexample=example,
            )
            self._report(self.proof)
            raise _DecidedError

    def _say_unmodelled(self, error: UnmodelledError) -> None:
        is_size = str(error).startswith("over ")
        self._say("unknown", f"size: it has {error}" if is_size else f"not modelled: {error}")

    def _say(
        self,
        verdict: Verdict,
        detail: str,
        assumptions: list[str] | None = None,
        bound: int | None = None,
    ) -> Proof:
        self.proof = Proof(
            stage="",
            function=self.pair.before.name,
            verdict=verdict,
            detail=detail,
            assumptions=assumptions or [],
            bound=bound,
        )
        self._report(self.proof)
        return self.proof
