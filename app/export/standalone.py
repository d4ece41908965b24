"""The export for the command line, which compiles in its own process."""

from collections.abc import Sequence

from msgspec.structs import replace

from app.export.document import other_target, render_export
from app.service.compiled import CompileRequest
from compiler.compilation import Compilation, compile


def export_html(
    source: str, compilation: Compilation, functions: Sequence[str] = (), title: str = ""
) -> str:
    """Of these functions, or of all. Raises UsageError."""
    options, language = compilation.options, compilation.trace.manifest.language
    retargeted = replace(options, target=other_target(options))
    other = compile(
        source, retargeted, language=language, limits=compilation.limits, llvm_passes=False
    )
    request = CompileRequest(source=source, language=language, options=options)
    return render_export(request, compilation.trace, other.trace, functions, title)
