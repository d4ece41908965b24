"""Chooses the verdict: cheap proofs first, then a search for a difference, then dearer proofs."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from time import process_time

from compiler.analysis.calls import CallGraph, symbols_in
from compiler.ir.nodes import Function
from compiler.ir.ops import Op
from compiler.ir.values import Global
from compiler.support.options import Options
from compiler.tools.prove.attempt import Attempt
from compiler.tools.prove.graph import Graph
from compiler.tools.prove.inputs import Inventor, from_hint
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.replay import replay
from compiler.tools.prove.runs import Input
from compiler.tools.prove.sides import Strategy
from compiler.tools.prove.solver import OutOfTimeError, Solver
from compiler.tools.prove.verdicts import Proof, UnmodelledError, Verdict

_BOUNDS = ((2, 0), (8, 6000))  # trips, and steps beyond them that no input avoids
_SHORT_RUN, _LONG_RUN = 40_000, 400_000  # instructions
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
        plain = Strategy(inline=self._must_inline(), is_thorough=not pair.stage)
        first = self._attempt(plain, share=min(0.4, _FIRST_SECONDS / self._seconds))
        self._try_at_random(0.03, 12)
        informed = plain._replace(uses_facts=bool(pair.facts))
        first = self._attempt(informed, share=0.55) or first
        if first and self._has_loops(first):
            if any(
                loop not in first.world.before.plans for loop in first.leader.graph.forest.loops
            ):
                self._attempt(informed._replace(skips_loops=True), share=0.2)
            self._attempt(informed._replace(is_thorough=True), share=0.5)
        self._follow_hints()
        opened = informed._replace(inline=self._unmatched_callees(plain.inline), is_thorough=True)
        if opened.inline != plain.inline:
            self._attempt(opened, share=0.4)
            self._attempt(opened._replace(skips_loops=True), share=0.2)
        self._try_at_random(0.07, _MOST_TRIALS // 3)
        everything = frozenset(f.name for f in pair.before.module.definitions()) | plain.inline
        for inline in dict.fromkeys((opened.inline, everything)):
            for bound, certain in _BOUNDS:
                depth = min(bound, 3) if self._is_recursive(inline) else 0
                unrolled = informed._replace(
                    pairs_loops=False,
                    inline=inline,
                    bound=bound,
                    certain_steps=certain,
                    depth=depth,
                )
                attempt = self._attempt(unrolled._replace(is_thorough=False), share=0.4)
                self._follow_hints()
                if not attempt or attempt.failure:
                    break
            if self.proof.verdict == "bounded":
                break
        self._try_at_random(0.1, _MOST_TRIALS)

    def _attempt(self, strategy: Strategy, share: float) -> Attempt | None:
        """It may use this share of the time that is left."""
        if strategy in self._tried:
            return self._tried[strategy]
        self._tried[strategy] = None
        self._allow(share)
        try:
            attempt = self._tried[strategy] = Attempt(self.pair, strategy, self._solver)
        except OutOfTimeError:
            del self._tried[
                strategy
            ]  # the solver remembers its answers, so a second try gets further
            return None
        except UnmodelledError as error:
            if len(self._tried) == 1 and not self.proof.detail:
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
        if not self.pair.stage and (gap := self._what_else_differs(attempt)):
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

    def _what_else_differs(self, attempt: Attempt) -> str | None:
        """Two programs' calls and variables of one name are alike only if that is shown too."""
        pair, ours, theirs = self.pair, self.pair.before.module, self.pair.after.module
        named = [s for s in attempt.world.constants.symbols.values() if isinstance(s, Function)]
        pending = [function.name for function in named]
        for variable in (*ours.globals.values(), *theirs.globals.values()):
            pending += [
                s.name for s in symbols_in(variable.init or variable) if not isinstance(s, Global)
            ]
        if pair.is_whole_program:
            for name in ours.globals.keys() & theirs.globals.keys():
                a, b = ours.globals[name], theirs.globals[name]
                if not a.constant and pair.pages.fingerprint(a) != pair.pages.fingerprint(b):
                    return f"{a.ref} starts with different values in the two programs"
        if any("llvm.global_" in name for name in (*ours.globals, *theirs.globals)):
            return (
                "constructors and destructors are not compared" if pair.is_whole_program else None
            )
        done = set() if pair.is_whole_program else {pair.before.name}
        while pending:
            name = pending.pop()
            a_function, b_function = ours.functions.get(name), theirs.functions.get(name)
            if name in done or not any(f and f.blocks for f in (a_function, b_function)):
                continue
            done.add(name)
            if not (a_function and b_function and a_function.blocks and b_function.blocks):
                return f"only one of the programs defines `{name}`"
            with suppress(OutOfTimeError, UnmodelledError):
                callee = Pair(a_function, b_function)
                callee.prepare()
                inner = Attempt(callee, Strategy(is_thorough=True), self._solver)
                if not inner.failure and inner.bound is None:
                    symbols = inner.world.constants.symbols.values()
                    pending += [s.name for s in symbols if isinstance(s, Function)]
                    attempt.world.assumed |= inner.world.assumed
                    continue
            return f"no proof that the two functions `{name}` are alike"
        return None

    def _must_inline(self) -> frozenset[str]:
        pair = self.pair
        ours, theirs = pair.before.module.functions, pair.after.module.functions
        defined = [f for f in (*ours.values(), *theirs.values()) if f.blocks]
        if not pair.stage:
            graphs = [CallGraph(function.module) for function in (pair.before, pair.after)]
            recursive = {function.name for graph in graphs for function in graph.recursive}
            return frozenset(function.name for function in defined) - recursive
        names = {
            name
            for name in {function.name for function in defined}
            if name not in ours
            or name not in theirs
            or (
                ours[name].signature is not theirs[name].signature
                and pair.kept_arguments(ours[name]) is None
            )
        }
        inline = frozenset(names)
        return self._unmatched_callees(inline) if pair.stage == "inline" else inline

    def _unmatched_callees(self, inline: frozenset[str]) -> frozenset[str]:
        """Adds those that one side calls in more places than the other, until there are none."""
        with suppress(UnmodelledError):
            while True:
                a, b = (_calls(Graph(f, inline)) for f in (self.pair.before, self.pair.after))
                names = inline | {name for name in a | b if a[name] != b[name]}
                if names == inline:
                    break
                inline = names
        return inline

    def _is_recursive(self, inline: frozenset[str]) -> bool:
        with suppress(UnmodelledError):
            return not inline.isdisjoint(_calls(Graph(self.pair.before, inline)))
        return False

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
        if found := replay(self.pair, given, self._inventor, steps):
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


def _calls(graph: Graph) -> Counter[str]:
    calls = (
        step.instr for step in graph.steps() if step.kind == "event" and step.instr.op is Op.CALL
    )
    return Counter(call.callee.name for call in calls if call.callee and call.callee.blocks)
