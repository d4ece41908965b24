"""What a pass sees of the compilation, and how passes are run over the IR."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from compiler.analysis.verifier import verify_function
from compiler.driver.stages import Driver
from compiler.ir.nodes import Block, Function, Local, Module
from compiler.ir.printer import list_function, print_preamble
from compiler.ir.values import Value
from compiler.support.diagnostics import Diagnostic, Span
from compiler.support.limits import DEFAULT_LIMITS, Limits
from compiler.support.options import Options
from compiler.targets import TARGETS, Target
from compiler.trace.manifest import Failure, Phase, Remark
from compiler.trace.recorder import Recorder, Snapshot
from compiler.trace.rows import Listing


@dataclass(frozen=True)
class FunctionPass:
    """Runs on each function, except those unchanged since it last found nothing to do in them."""

    name: str
    run: Callable[[Function, "Context"], object]


@dataclass(frozen=True)
class ModulePass:
    name: str
    run: Callable[[Module, "Context"], object]


Pass = FunctionPass | ModulePass


class Context(Driver):
    """`llvm_passes` records LLVM's machine passes as stages, which triples its time. `skip` has
    the keys of optional back-end stages to leave out."""

    def __init__(
        self,
        options: Options,
        limits: Limits = DEFAULT_LIMITS,
        recorder: Recorder | None = None,
        *,
        stop_after: str | None = None,
        explain: Collection[str] = (),
        on_start: Callable[[str], None] | None = None,
        on_work: Callable[[str], None] | None = None,
        llvm_passes: bool = False,
        skip: Collection[str] = (),
    ) -> None:
        super().__init__(options, recorder, stop_after, on_start, on_work)
        self.limits = limits
        self.llvm_passes = llvm_passes
        self.skip = skip
        self.diagnostics: list[Diagnostic] = []
        self.module: Module | None = None  # the IR that the latest IR stage worked on
        self.invalid_input: Failure | None = None
        # Hears the text, the sources and the flags that LLVM's code generator is about to get.
        self.on_codegen: Callable[..., None] | None = None
        self.explained = explain
        self._next_ids: dict[str, int] = {}
        # These three are valid only for the version of the function that they were made at.
        self._fixed_points: dict[tuple[str, Function], int] = {}
        self._listings: dict[Function, tuple[int, Listing]] = {}
        self._verified: dict[Function, int] = {}

    @property
    def target(self) -> Target:
        return TARGETS[self.options.target]

    def remark(self, at: Local | Block | Function, message: str, by: Value | None = None) -> None:
        """Say what was done and why. `by` is the value that takes the place of `at`."""
        if self.recorder:
            self._remark_at(at, "done", message, by.id if isinstance(by, Local) else None)

    def decline(self, at: Local | Block | Function, message: str) -> None:
        """Record a missed optimisation: what was left undone, and why."""
        if self.recorder:
            self._remark_at(at, "declined", message, None)

    def remark_row(
        self,
        function: str,
        id_: int | None,
        message: str,
        span: Span | None = None,
        kind: Literal["done", "declined", "note"] = "done",
    ) -> None:
        """A remark about something other than IR, such as a machine instruction."""
        if self.recorder:
            self.notes.remarks.append(Remark(function, id_, kind, message, span))

    def _remark_at(
        self,
        at: Local | Block | Function,
        kind: Literal["done", "declined"],
        message: str,
        successor: int | None,
    ) -> None:
        name, id_ = (at.name, None) if isinstance(at, Function) else (at.function.name, at.id)
        self.notes.remarks.append(Remark(name, id_, kind, message, at.span, successor))

    def remove_function(self, function: Function, reason: str) -> None:
        """`reason` completes "This function was …"."""
        function.remove_blocks(function.blocks)
        del function.module.functions[function.name]
        self.notes.removed[function.name] = reason
        self.remark(function, reason)

    def explains(self, function: str) -> bool:
        """Whether a view wants this function's step-by-step attachments, which cost time."""
        return function in self.explained

    def attach(self, name: str, function: str, data: object) -> None:
        """Keep plain data (msgspec structs, lists, dicts) with the running stage."""
        self.notes.attachments.setdefault(name, {})[function] = data

    def ir_stage(
        self, name: str, phase: Phase, module: Module, *, distrust: bool = False
    ) -> AbstractContextManager[None]:
        self.module = module
        snapshot, verify = partial(self.snapshot, module), partial(self._verify, module)
        return self.stage(name, phase, snapshot, verify, distrust=distrust)

    def run_pass(
        self, pass_: Pass, module: Module, phase: Phase = "optimize", *, distrust: bool = False
    ) -> None:
        with self.ir_stage(pass_.name, phase, module, distrust=distrust):
            versions = {f: f.version for f in module.definitions()} if distrust else {}
            if isinstance(pass_, ModulePass):
                pass_.run(module, self)
            else:
                self._run_on_functions(pass_, module)
            # A plugin knows nothing of facts, and may have made any of them false.
            if any(function.version != version for function, version in versions.items()):
                _drop_facts(module)

    def _run_on_functions(self, pass_: FunctionPass, module: Module) -> None:
        for function in module.definitions():
            version = function.version
            if self._fixed_points.get((pass_.name, function)) == version:
                continue
            pass_.run(function, self)
            if function.version == version:
                self._fixed_points[pass_.name, function] = version

    def snapshot(self, module: Module) -> Snapshot:
        self.module = module
        listings, grown = [], {}
        for function in module.definitions():
            known = self._listings.get(function)
            if known is None or known[0] != function.version:
                known = self._listings[function] = (function.version, list_function(function))
            listings.append(known[1])
            if (first_new := self._next_ids.get(function.name)) != function.next_id:
                if first_new is not None:
                    grown[function.name] = (known[1], first_new)
                self._next_ids[function.name] = function.next_id
                self.notes.next_ids[function.name] = function.next_id
        if grown:
            _drop_unseen(self.notes.remarks, grown)
        library = [function.name for function in module.definitions() if function.library]
        return Snapshot("ir", print_preamble(module), listings, library)

    def _verify(self, module: Module) -> None:
        for function in module.definitions():
            if self._verified.get(function) != function.version:
                verify_function(function)
                self._verified[function] = function.version


def _drop_unseen(remarks: list[Remark], grown: dict[str, tuple[Listing, int]]) -> None:
    """Those on code that one stage made and deleted again, which neither side of its diff has.

    `grown` has the listing and the first new id of each function that the stage added to.
    """

    @cache
    def ids_in(function: str) -> set[int]:
        listing = grown[function][0]
        return {block.id for block in listing.blocks} | {row.id for row in listing.rows()}

    remarks[:] = [
        r
        for r in remarks
        if r.function not in grown
        or (r.id or 0) < grown[r.function][1]
        or r.successor
        or r.id in ids_in(r.function)
    ]


def _drop_facts(module: Module) -> None:
    for function in module.definitions():
        for instr in function.instrs():
            if instr.fact:
                instr.set_fact(None)
