"""The export for the command line, which compiles in its own process."""

from collections.abc import Sequence

from msgspec.structs import replace

from app.service.compiled import Compiled, CompileRequest
from app.sharing.export.document import Choice, other_targets, render_head
from app.sharing.export.plan import plan_export
from app.sharing.export.views import render_part
from compiler.compilation import Compilation, compile


def export_html(
    source: str, compilation: Compilation, functions: Sequence[str] = (), title: str = ""
) -> str:
    """The file for these functions, or for all. Raises UsageError."""
    parts = plan_export(compilation.trace, functions).parts
    options, language = compilation.options, compilation.trace.manifest.language
    retargeted = [replace(options, target=target) for target in other_targets(options)]
    others = [
        compile(source, each, language=language, limits=compilation.limits, llvm_passes=False).trace
        for each in retargeted
    ]
    request = CompileRequest(source=source, language=language, options=options)
    compiled = Compiled("", request, "", compilation.trace, done=True)
    head = render_head(compiled, others, Choice(list(functions), title))
    return "".join([head, *(render_part(compiled, cells) for cells in parts)])
