"""What a job sees of the compilation that it works on. It lives in a worker."""

from functools import cached_property
from typing import Any

from msgspec.structs import replace

from app.errors import InvalidError
from app.limits import ServerLimits
from app.service.compiled import CompileRequest
from compiler.compilation import Compilation, compile, resume
from compiler.frontend.languages import is_portable
from compiler.frontend.llvm_ir.restore import uses_va_list
from compiler.support.options import Options, TargetName
from compiler.targets import TARGETS, same_pointers
from compiler.tools.debug.debugger import Debugger
from compiler.trace.manifest import FOR_TARGET, Manifest, Trace


class Subject:
    def __init__(
        self,
        request: CompileRequest,
        limits: ServerLimits,
        trace: Trace,
        compilation: Compilation | None = None,
    ) -> None:
        self.request = request
        self.options = replace(request.options, target=trace.manifest.options.target)
        self.limits = limits
        self.trace = trace
        self._compilations = {self.options.target: compilation} if compilation else {}

    def compile(self, options: Options | None = None, **keywords: Any) -> Compilation:
        """Compile the source again. The keywords are those of `compiler.compile`."""
        return compile(
            self.request.source,
            options or self.options,
            language=self.request.language,
            limits=self.limits,
            **keywords,
        )

    def compilation(self, target: TargetName | None = None) -> Compilation:
        """The program, ready to run. The targets share the optimiser's work where they can."""
        target = target or self.options.target
        if target not in self._compilations:
            self._compilations[target] = self._build(self.options.retargeted(target))
        return self._compilations[target]

    @cached_property
    def debugger(self) -> Debugger:
        """It caches its last runs in children, which end with the worker or when left idle."""
        source = self.request.source
        return Debugger(source, self.trace, lambda: self.compilation().executable(), self.limits)

    def _build(self, options: Options) -> Compilation:
        if options == self.options or self.trace.manifest.lane == "dump":
            # Going on from a stage may give other code than the trace shows, and counts are by row.
            return self.compile(replace(options, show_runtime=False), llvm_passes=False)
        manifest = self.trace.manifest
        key = last_portable_stage(manifest) if shares_ir(manifest, options.target) else None
        if key is None or uses_va_list(self.trace, key):
            compilation = self.compile(options)
            if compilation.options.target != options.target:
                written_for = TARGETS[compilation.options.target].title
                raise InvalidError(f"This program was written for {written_for}.")
            return compilation
        return resume(self.trace, key, options, limits=self.limits)


def shares_ir(manifest: Manifest, target: TargetName) -> bool:
    """Whether that target starts from this compilation's optimised IR, and so has its ids."""
    if any(FOR_TARGET in stage.attachments for stage in manifest.stages):
        return target == manifest.options.target
    return is_portable(manifest.language) and same_pointers(target, manifest.options.target)


def last_portable_stage(manifest: Manifest) -> str | None:
    """The last stage that does not depend on the target, if the compiler can go on from it."""
    if manifest.lane != "own" or not any(stage.phase == "swar" for stage in manifest.stages):
        return None
    return manifest.portable_stages[-1].key
