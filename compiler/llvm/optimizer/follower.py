"""Follows LLVM's optimiser through its log, and records each pass that acted as a stage."""

from collections.abc import Callable, Iterable

from compiler.driver.context import Context
from compiler.llvm.codegen.stages import recording
from compiler.llvm.dumps import ir_dumps
from compiler.llvm.dumps.dump_flags import Dumps
from compiler.llvm.dumps.dumped import Dumped
from compiler.llvm.dumps.identities import Identities, sharing_blocks
from compiler.llvm.dumps.remarks import place_remarks
from compiler.llvm.dumps.timeline import READ, Step, Timeline
from compiler.llvm.optimizer.pipeline_input import PipelineInput
from compiler.llvm.optimizer.scalar_only import VECTORISER, declined_loops, lacks_vectors
from compiler.support.options import as_llvm_sees
from compiler.support.processor import processor_of
from compiler.trace.manifest import Phase
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing

WORK = "llvm-optimizer"


class Follower:
    def __init__(
        self, given: PipelineInput, log: Iterable[str], dumps: Dumps, ctx: Context
    ) -> None:
        self._ctx, self._sources, self._log = ctx, given.sources, dumps.events(log)
        self._preamble = given.snapshot.preamble
        self._functions: dict[str, Listing] = dict(given.sources.latest)
        self._identities = Identities(given.sources)
        self._timeline = Timeline(ir_dumps.split_functions, self._read, coarse=dumps.coarse)
        self._dumped: dict[str, Dumped] = {}
        # -O1 would not try anyway, and a coarse log may not have shown the loops as they are.
        tries = (ctx.options.opt != 1 or bool(ctx.options.llvm_pipeline)) and not dumps.coarse
        self._is_scalar = tries and lacks_vectors(processor_of(as_llvm_sees(ctx.options)))
        self.said: list[str] = []  # the log, less its dumps
        for listing in self._functions.values():
            self._identities.start_from(listing)

    def follow(self, until: Callable[[], bool] = lambda: False) -> None:
        while not until() and (event := next(self._log, None)):
            self.said.append(event.said)
            if event.title == VECTORISER and self._is_scalar and event.unit in self._dumped:
                self._timeline.heard += declined_loops(self._dumped[event.unit])
            if steps := self._timeline.read(event):
                for step in steps:
                    self._step(step)
                self._ctx.begin_work(WORK)

    def finish(self, result: str) -> None:
        self.follow()
        if self._ctx.recorder:
            steps = self._timeline.finish(result)
            for step in [*steps, self._timeline.whole_module("llvm-result", result)]:
                self._step(step)
            self._sources.latest = self._functions

    def _read(self, symbol: str, text: str) -> Listing:
        name, latest = self._sources.real_name(symbol), self._sources.latest
        dumped = ir_dumps.read_function(name, text)
        if dumped != self._dumped.get(symbol):  # often only what we hide has changed
            self._dumped[symbol] = dumped
            listing = ir_dumps.name_by_ids(self._identities.listing(dumped), dumped)
            latest[name] = sharing_blocks(listing, latest.get(name))
        return latest[name]

    def _step(self, step: Step) -> None:
        before, preamble = self._functions, self._preamble
        after = before | step.functions
        if step.module:
            after, preamble = step.functions, ir_dumps.read_preamble(step.module)
        if step.survivors is not None:
            kept = set(map(self._sources.real_name, step.survivors))
            after = {name: listing for name, listing in before.items() if name in kept}
        if (after, preamble) == (before, self._preamble) and not self._has_news(step):
            return
        self._functions, self._preamble = after, preamble
        phase: Phase = "frontend" if step.name == READ else "optimize"
        with recording(self._ctx, step.name, phase, Snapshot("ir", preamble, after.values())):
            for name, listing in after.items() if step.note else ():
                if listing is not before.get(name):
                    self._ctx.remark_row(name, None, step.note, kind="note")
            place_remarks(step.remarks, [after, before], self._sources, self._ctx)
            for name in before.keys() - after.keys():
                self._ctx.notes.removed[name] = "deleted by LLVM, since nothing calls it any more"

    def _has_news(self, step: Step) -> bool:
        """A pass that only declined is listed, unless that was in a library's code."""
        return any(
            remark.line
            or (remark.function in self._functions and remark.printout)
            or not remark.function
            for remark in step.remarks
        )
