"""What a tab is given: a compilation, and the stage and function that the page's state chooses."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeVar
from urllib.parse import urlencode

from msgspec.structs import replace

from app.rendering.inlined import hosts, source_lines
from app.rendering.markup import Syntax, syntax_of
from app.rendering.names import demangle
from app.rendering.recent import keep_recent
from app.rendering.registry import TABS
from app.rendering.selection import Selection
from app.rendering.stages import counterpart
from app.rendering.state import State, options_in
from app.service.compiled import Compiled
from app.service.jobs import Job
from app.service.service import Service
from app.service.standard_jobs import RunRequest
from compiler.execute.result import RunResult
from compiler.frontend.languages import is_assembly
from compiler.support.options import RunOptions
from compiler.support.processor import title_of
from compiler.targets import TargetName
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Manifest, Stage, Trace
from compiler.trace.rows import Listing

_P = TypeVar("_P")
_R = TypeVar("_R")
_Word = TypeVar("_Word", bound=str)

Offers = dict[str, dict[str, str]]  # a button's label, and the change of state that it makes

_MOST_OFFERS = 4
_KEYS_OF_PARTS = ("against", "a", "prove", "interleave")
_LARGEST_NUMBER = 2**63 - 1  # that can be sent to a worker


class NothingToShowError(Exception):
    """The tab shows this message instead, with a button for each offer."""

    def __init__(self, message: str, offers: Offers | None = None) -> None:
        super().__init__(message)
        self.offers = offers or {}


def offers_to_show(functions: Iterable[str]) -> Offers:
    return {f"Show {demangle(f)}": {"function": f} for f in islice(functions, _MOST_OFFERS)}


def comparable(before: Stage, after: Stage) -> bool:
    """IR and machine code can be diffed together; tokens only with tokens, trees with trees."""
    return before.form == after.form or not {before.form, after.form} & {"tokens", "tree"}


def read_listing(trace: Trace, stage: Stage, function: str) -> Listing | None:
    """As `Trace.listing`, but recent ones are kept: a stage's "after" is the next's "before"."""
    chunk = stage.functions.get(function)
    return decode_listing(trace.chunks[chunk]) if chunk else None


@keep_recent
def decode_listing(chunk: bytes) -> Listing:
    return unpack(chunk, Listing)


@dataclass(frozen=True)
class ViewContext:
    service: Service
    compiled: Compiled
    state: State
    live: bool = False  # the page is asking, so what is slow may be left for it to fetch later
    pinned: Manifest | None = None  # of the compilation that Compare sets against this one

    @property
    def trace(self) -> Trace:
        return self.compiled.trace

    @property
    def manifest(self) -> Manifest:
        return self.compiled.manifest

    @cached_property
    def position(self) -> int:
        """The chosen stage's index; by default, that of the first pass that changed something."""
        stages = self.manifest.stages
        if not stages:
            raise NothingToShowError("Nothing has compiled yet. The source pane says why.")
        wanted = self.state.get("stage", "")
        if (index := self.position_in_pinned) is not None and self.pinned:
            return counterpart(self.pinned.stages, index, stages)
        function = self.state.get("function") or self._opening_function
        tests: tuple[Callable[[Stage], object], ...] = (
            lambda s: s.key == wanted,
            lambda s: s.name == wanted.partition(".")[0],
            lambda s: s.phase == "optimize" and function in s.changed,
            lambda s: s.phase == "optimize" and s.changed,
            lambda s: s.form == "ir",
        )
        return next((i for test in tests for i, s in enumerate(stages) if test(s)), len(stages) - 1)

    @property
    def position_in_pinned(self) -> int | None:
        """The chosen stage's index in the pinned compilation, if only that one has it."""
        wanted = self.state.get("stage")
        if not self.pinned or any(stage.key == wanted for stage in self.manifest.stages):
            return None
        return next((i for i, s in enumerate(self.pinned.stages) if s.key == wanted), None)

    @property
    def stage(self) -> Stage:
        return self.manifest.stages[self.position]

    @property
    def previous(self) -> Stage | None:
        return self.manifest.stages[self.position - 1] if self.position else None

    @property
    def against(self) -> Stage | None:
        """The stage that this one is compared with."""
        wanted = self.state.get("against")
        named = (s for s in self.manifest.stages if s.key == wanted and s is not self.stage)
        return next((s for s in named if comparable(s, self.stage)), self.previous)

    @cached_property
    def chosen_function(self) -> str:
        known = self.manifest.functions
        choices = (
            self.state.get("function"),
            "main",
            *self.own_first(self.stage.functions),
            *known,
        )
        return next((name for name in choices if name is not None and name in known), "")

    @property
    def _opening_function(self) -> str:
        own = self.manifest.own_functions
        return own[0] if own and "main" not in own else "main"

    def own_first(self, functions: Iterable[str]) -> list[str]:
        """The user's functions, then the library's."""
        return sorted(functions, key=set(self.manifest.library).__contains__)

    @cached_property
    def hosts(self) -> list[str]:
        """For each stage, the function that holds the chosen one's code."""
        return hosts(self.trace, self.chosen_function)

    @property
    def ignores_stage(self) -> bool:
        """Whether the open tab shows what all the passes led to, whichever stage is chosen."""
        tab = TABS.get(self.state.get("tab", ""))
        return tab is not None and tab.ignores_stage(self)

    @property
    def function(self) -> str:
        """The one on show: once the chosen function is inlined away, the page follows its code."""
        return self.hosts[self.position_on_show]

    @property
    def position_on_show(self) -> int:
        if not self.ignores_stage:
            return self.position
        fixed = TABS[self.state["tab"]].fixed_stage(self)
        return self.manifest.stages.index(fixed) if fixed else -1

    @cached_property
    def selected(self) -> Selection:
        """What the user selected, which may be in another function than the one on show."""
        return Selection.parse(self.state.get("sel", ""), self.chosen_function, self.compiled.id)

    @cached_property
    def selection(self) -> Selection:
        return self.selected.seen_in(self.function)

    def number(self, key: str, default: int = 0) -> int:
        """A key of the state that should hold an integer, as a hand-edited URL may not."""
        try:
            return max(-_LARGEST_NUMBER, min(int(self.state.get(key, "")), _LARGEST_NUMBER))
        except ValueError:
            return default

    @property
    def targets(self) -> dict[TargetName, str]:
        """The titles of those on show."""
        return {target: title_of(self.manifest.options, target) for target in self.manifest.targets}

    def choice(self, key: str, values: Collection[_Word], default: _Word | None = None) -> _Word:
        """A key that should hold one of `values`. The default is the first of them."""
        chosen = (value for value in values if value == self.state.get(key))
        return next(chosen, default or next(iter(values)))

    @property
    def offending(self) -> tuple[int, ...]:
        """The rows and blocks on show that the verifier objects to."""
        failure = self.manifest.failure or self.manifest.invalid_input
        here = failure and (failure.stage, failure.function) == (self.stage.key, self.function)
        return failure.ids if failure and here else ()

    def listing(self, stage: Stage | None = None) -> Listing:
        """The function after a stage, the chosen one by default."""
        listing = read_listing(self.trace, stage or self.stage, self.function)
        if listing is None:
            raise self.missing(stage or self.stage)
        return listing

    def missing(self, stage: Stage) -> NothingToShowError:
        if not self.function:
            return NothingToShowError("This program defines no function.")
        name = f"`{demangle(self.function)}`"
        offers = offers_to_show(["main"] if "main" in stage.functions else [*stage.functions][-1:])
        if elsewhere := self._removal(self.function):
            message = f"{name} was {elsewhere.removed[self.function]}."
        else:  # such as a function of the runtime, which only the last stage lists
            message = f"{name} is not part of `{stage.key}`."
            having = (s for s in self.manifest.stages if self.function in s.functions)
            elsewhere = next(having, None)
        if elsewhere:
            offers[f"Go to {elsewhere.key}"] = {"stage": elsewhere.key, "tab": "diff"}
        return NothingToShowError(message, offers)

    @property
    def pipeline_is_forced(self) -> bool:
        """Whether LLVM's pipeline was used though ours was asked for: ours cannot read this IR."""
        return self.manifest.lane == "llvm" != self.compiled.request.options.lane

    @property
    def overruled_target(self) -> TargetName | None:
        """The target that was asked for, if the program's own width chose another."""
        asked = self.compiled.request.options.target
        return asked if asked != self.manifest.options.target else None

    @property
    def is_log(self) -> bool:
        """Whether the stages are another compiler's, so that there is no back end of ours."""
        return self.manifest.lane == "dump"

    def offer_of_our_pipeline(self, label: str, **more: str) -> Offers:
        return {} if self.pipeline_is_forced else {label: {"lane": "own", **more}}

    def absence(self, function: str) -> str:
        """Why a stage lacks a function; it completes "It was …"."""
        removal = self._removal(function)
        return removal.removed[function] if removal else "not part of this stage"

    def inlined_line(self, function: str) -> int | None:
        """If the function is inlined away by now, the first source line that still has code."""
        stage = self.manifest.stages[self.position_on_show]
        if function in stage.functions:
            return None
        host = hosts(self.trace, function)[self.position_on_show]
        return next(filter(None, source_lines(self.trace, stage, host, function)), None)

    def _removal(self, function: str) -> Stage | None:
        return next((s for s in self.manifest.stages if function in s.removed), None)

    def syntax(self, stage: Stage | None = None) -> Syntax:
        return syntax_of((stage or self.stage).form, self.manifest.options)

    def url(self, part: str, **more: object) -> str:
        """A part's URL. With hx-post the page adds the rest of its state, such as the input."""
        here = {"c": self.compiled.id, "stage": self.stage.key, "function": self.function}
        kept = {key: self.state[key] for key in _KEYS_OF_PARTS if key in self.state}
        return f"page/parts/{part}?{urlencode({**here, **kept, **more})}"

    async def job(self, job: Job[_P, _R], parameter: _P) -> _R:
        return await self.service.job(self.compiled, job, parameter, self.attempt)

    async def run(self, request: RunRequest) -> RunResult:
        return await self.service.run(self.compiled, request, self.attempt)

    @property
    def attempt(self) -> str:
        """The id of this press of Run, or empty. A timed-out run is cached for its press only."""
        return self.state.get("ran", "")

    @property
    def run_request(self) -> RunRequest:
        """The run that the Run tab shows."""
        options = options_in(self.state, RunOptions)
        options.check()
        if is_assembly(self.manifest.language):  # the page then has no control to change it with
            options = replace(options, engine="sim")
        # A simulation always gives the same figures; a native run is timed afresh at each press.
        attempt = self.attempt if options.engine == "native" else ""
        stdin = self.state.get("stdin", "")
        limits = self.service.limits_of(self.compiled.request)
        limits.check_size("stdin_bytes", "Standard input", stdin)
        return RunRequest(stdin=stdin, options=options, attempt=attempt)
