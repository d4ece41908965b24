"""The export for the command line, which compiles in its own process."""

from collections.abc import Sequence

from msgspec.structs import replace

from app.service.compiled import Compiled, CompileRequest
from app.sharing.export.document import Choice, other_target, render_head
from app.sharing.export.plan import plan_export
from app.sharing.export.views import render_part
from compiler.compilation import Compilation, compile


def export_html(
    source: str, compilation: Compilation, functions: Sequence[str] = (), title: str = ""
) -> str:
    """The file for these functions, or for all. Raises UsageError."""
    parts = plan_export(compilation.trace, functions).parts
    options, language = compilation.options, compilation.trace.manifest.language
    retargeted = replace(options, target=other_target(options))
    other = compile(
        source, retargeted, language=language, limits=compilation.limits, llvm_passes=False
    )
    request = CompileRequest(source=source, language=language, options=options)
    compiled = Compiled("", request, "", compilation.trace, done=True)
    head = render_head(compiled, other.trace, Choice(list(functions), title))
    return "".join([head, *(render_part(compiled, cells) for cells in parts)])
