"""The front end's stages: the preprocessed text, the syntax tree, and clang's IR as we read it."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property

from compiler.analysis.verifier import verify
from compiler.driver.context import Context
from compiler.frontend.c import clang
from compiler.frontend.c.debug_info import DebugInfo
from compiler.frontend.c.declarations import declarations
from compiler.frontend.c.facts import Guarantees
from compiler.frontend.c.flags import allowed_flags
from compiler.frontend.c.messages import diagnostics
from compiler.frontend.c.metadata import Metadata
from compiler.frontend.c.places import Places
from compiler.frontend.c.preprocessed import preprocessed_snapshot
from compiler.frontend.c.tidy import for_our_passes, keep_inline_bodies, retarget
from compiler.frontend.c.tree import Tree, users_part
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.llvm_ir import read_module
from compiler.frontend.source_map import IrText
from compiler.frontend.variables import Declarations
from compiler.ir.printer import list_function
from compiler.support.diagnostics import Diagnostic, SourceError
from compiler.support.limits import MIB
from compiler.support.processor import processor_of
from compiler.targets import TARGETS
from compiler.toolchain.runner import Finished, Running, ToolLimitError
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing

_LARGEST_DUMP = 32 * MIB

_EXCEPTIONS = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\])'|\b(try|throw)\b"""
)
_NO_EXCEPTIONS = (
    "this C++ has no `try` or `throw`, so it was compiled with `-fno-exceptions`:"
    " an error in the library, as from `at`, ends the program"
)
_TOO_LARGE = "the syntax tree or the preprocessed text is too large to list"


class CFrontEnd(FrontEnd):
    def __init__(self, source: str, ctx: Context, language: str) -> None:
        super().__init__(source, ctx)
        self._places = Places(source, clang.MAIN_FILES[language])
        options, flags = ctx.options, allowed_flags(ctx.options.cflags)
        # Nearly every call could throw, and our passes have no `invoke`.
        if language == "c++" and not _settles_exceptions(source, flags):
            flags.append("-fno-exceptions")
            ctx.diagnostics.append(Diagnostic(_NO_EXCEPTIONS, severity="notice"))
        processor, hints = processor_of(options), options.lane == "llvm"
        job = clang.Job(source, language, options.target, processor, flags, ctx.limits, hints)
        ctx.begin_work("clang")
        try:
            with clang.translating(job, views=bool(ctx.recorder)) as runs:
                self._tree = self._read_tree(runs.tree)  # while the IR is still being made
                self._translation = runs.ir.finish()
                self._expansion = _view(runs.preprocessor)
        except ToolLimitError as error:
            advice = "look for a macro or a template that expands too far"
            raise SourceError(Diagnostic(f"clang {error}", help=advice)) from None
        self._ir = keep_inline_bodies(retarget(_text(self._translation), processor.triple))

    def stage(self, name: str) -> AbstractContextManager[None]:
        if name == "preprocess":
            return self.ctx.stage(name, "frontend", self._preprocessed)
        if name == "typed-ast":
            return self.ctx.stage(name, "frontend", lambda: self._tree_snapshot)
        # clang's IR is valid, so it is verified only on request.
        snapshot, check = lambda: self.ctx.snapshot(self.module), lambda: verify(self.module)
        return self.ctx.stage(name, "frontend", snapshot, check)

    def preprocess(self) -> None:
        if self._expansion and self._expansion.status:
            self._report()

    def typed_ast(self) -> None:
        self._report()
        if self.ctx.recorder and not (self._tree and self._expansion):
            self.ctx.diagnostics.append(Diagnostic(_TOO_LARGE, severity="notice"))
        self.llvm_input = IrText(self._ir, self._debug_info.map)

    def input(self) -> None:
        ctx, source_map = self.ctx, self._debug_info.map
        text = for_our_passes(self._debug_info.plain, source_map)
        try:
            self.module, notices = read_module(text, ctx.limits, ctx.options.target)
        except SourceError as error:
            raise type(error)(*map(source_map.diagnostic, error.diagnostics)) from None
        guarantees = Guarantees(self._ir)
        for function in self.module.definitions():
            guarantees.state(function)
            source_map.move_function(function)
        # clang has given its own warnings, in the source's terms.
        ctx.diagnostics += [source_map.diagnostic(n) for n in notices if n.severity == "notice"]
        ctx.module = self.module

    def declarations(self, listings: Iterable[Listing] | None = None) -> Declarations:
        source_map, target = self._debug_info.map, self.ctx.options.target
        if listings is None:  # `input` has moved its rows' spans to the source
            text = for_our_passes(self._debug_info.plain, source_map)
            module = read_module(text, self.ctx.limits, target)[0]
            listings = map(list_function, module.definitions())
        own = [each for each in listings if each.span and not source_map.is_library(each)]
        is_c = self._places.file == clang.MAIN_FILES["c"]
        metadata = Metadata(self._ir, TARGETS[target].pointer_bytes, is_c)
        return declarations(self._ir, self._places, own, metadata)

    def _report(self) -> None:
        found = diagnostics(self._translation, self._places)
        if self._translation.status:
            raise SourceError(*found)
        self.ctx.diagnostics += found

    @cached_property
    def _debug_info(self) -> DebugInfo:
        return DebugInfo(self._ir, self._places)

    def _read_tree(self, running: Running | None) -> Tree | None:
        finished = _view(running)
        dump = users_part(_text(finished), self._places)
        usable = finished and not finished.status and len(dump) <= _LARGEST_DUMP
        return Tree(dump, self._places) if usable else None

    @cached_property
    def _tree_snapshot(self) -> Snapshot:
        tree = self._tree
        return tree.snapshot(self._debug_info.definitions) if tree else Snapshot("tree", "", [])

    def _preprocessed(self) -> Snapshot:
        functions = {each.name: each.span for each in self._tree_snapshot.listings if each.span}
        return preprocessed_snapshot(_text(self._expansion), self._places, functions)


def _view(running: Running | None) -> Finished | None:
    """The program can do without a view that meets a limit."""
    try:
        return running.finish() if running else None
    except ToolLimitError:
        return None


def _text(finished: Finished | None) -> str:
    return finished.output.decode(errors="replace") if finished else ""


def _settles_exceptions(source: str, flags: list[str]) -> bool:
    words = _EXCEPTIONS.finditer("\n".join([*flags, source]))
    return bool({"-fexceptions", "-fno-exceptions"} & {*flags}) or any(word[1] for word in words)
