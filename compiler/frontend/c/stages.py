"""The front end's stages: the preprocessed text, the syntax tree, and clang's IR as we read it."""

import re
from contextlib import AbstractContextManager
from functools import cached_property

from compiler.analysis.verifier import verify
from compiler.driver.context import Context
from compiler.frontend.c import clang
from compiler.frontend.c.debug_info import DebugInfo
from compiler.frontend.c.flags import allowed_flags
from compiler.frontend.c.messages import diagnostics
from compiler.frontend.c.places import Places
from compiler.frontend.c.preprocessed import preprocessed_snapshot
from compiler.frontend.c.tidy import for_our_passes, retarget
from compiler.frontend.c.tree import Tree, users_part
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.llvm_ir import read_module
from compiler.frontend.source_map import IrText
from compiler.support.diagnostics import Diagnostic, SourceError
from compiler.support.limits import MIB
from compiler.toolchain.runner import Finished, ToolLimitError
from compiler.trace.recorder import Snapshot

_LARGEST_DUMP = 32 * MIB

_EXCEPTIONS = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\])'|\b(try|throw)\b"""
)
_NO_EXCEPTIONS = (
    "this C++ has no `try` or `throw`, so it was compiled with `-fno-exceptions`:"
    " an error in the library, as from `at`, ends the program"
)
_NO_TREE = "the syntax tree is too large to list"


class CFrontEnd(FrontEnd):
    def __init__(self, source: str, ctx: Context, language: str) -> None:
        super().__init__(source, ctx)
        self._places = Places(source, clang.MAIN_FILES[language])
        options, flags = ctx.options, allowed_flags(ctx.options.cflags)
        # Nearly every call could throw, and our passes have no `invoke`.
        if language == "c++" and not _settles_exceptions(source, flags):
            flags.append("-fno-exceptions")
            ctx.diagnostics.append(Diagnostic(_NO_EXCEPTIONS, severity="notice"))
        job = clang.Job(source, language, options.target, flags, ctx.limits, options.lane == "llvm")
        ctx.begin_work("clang")
        try:
            self._clang = clang.translate(job, views=bool(ctx.recorder))
        except ToolLimitError as error:
            advice = "look for a macro or a template that expands too far"
            raise SourceError(Diagnostic(f"clang {error}", help=advice)) from None
        self._ir = retarget(_text(self._clang.ir), options.target)

    def stage(self, name: str) -> AbstractContextManager[None]:
        if name == "preprocess":
            return self.ctx.stage(name, "frontend", self._preprocessed)
        if name == "typed-ast":
            return self.ctx.stage(name, "frontend", lambda: self._tree.snapshot())
        # clang's IR is valid, so it is verified only on request.
        snapshot, check = lambda: self.ctx.snapshot(self.module), lambda: verify(self.module)
        return self.ctx.stage(name, "frontend", snapshot, check)

    def preprocess(self) -> None:
        if self._clang.preprocessed and self._clang.preprocessed.status:
            self._report()

    def typed_ast(self) -> None:
        self._report()
        self.llvm_input = IrText(self._ir, self._debug_info.map)

    def input(self) -> None:
        ctx, source_map = self.ctx, self._debug_info.map
        text = for_our_passes(self._debug_info.plain, source_map)
        try:
            self.module, notices = read_module(text, ctx.limits, ctx.options.target)
        except SourceError as error:
            raise type(error)(*map(source_map.diagnostic, error.diagnostics)) from None
        for function in self.module.definitions():
            source_map.move_function(function)
        # clang has given its own warnings, in the source's terms.
        ctx.diagnostics += [source_map.diagnostic(n) for n in notices if n.severity == "notice"]
        ctx.module = self.module

    def _report(self) -> None:
        found = diagnostics(self._clang.ir, self._places)
        if self._clang.ir.status:
            raise SourceError(*found)
        self.ctx.diagnostics += found

    @cached_property
    def _debug_info(self) -> DebugInfo:
        return DebugInfo(self._ir, self._places)

    @cached_property
    def _tree(self) -> Tree:
        tree = self._clang.tree
        dump = users_part(_text(tree), self._places)
        if not tree or tree.status or len(dump) > _LARGEST_DUMP:
            dump = ""
            if not self._clang.ir.status:
                self.ctx.diagnostics.append(Diagnostic(_NO_TREE, severity="notice"))
        return Tree(dump, self._places, self._debug_info.definitions)

    def _preprocessed(self) -> Snapshot:
        text = _text(self._clang.preprocessed)
        return preprocessed_snapshot(text, self._places, self._tree.extents)


def _text(finished: Finished | None) -> str:
    return finished.output.decode(errors="replace") if finished else ""


def _settles_exceptions(source: str, flags: list[str]) -> bool:
    words = _EXCEPTIONS.finditer("\n".join([*flags, source]))
    return bool({"-fexceptions", "-fno-exceptions"} & {*flags}) or any(word[1] for word in words)
