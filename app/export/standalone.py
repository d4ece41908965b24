"""The export for the command line, which compiles in its own process."""

from collections.abc import Sequence

from app.export.document import other_target, render_export
from app.limits import ServerLimits
from app.service.compiled import CompileRequest
from app.service.subject import Subject
from compiler.compilation import compile
from compiler.options import Language, Options


def export_html(
    source: str,
    options: Options,
    *,
    language: Language | None = None,
    functions: Sequence[str] = (),
    title: str = "",
) -> str:
    """Of these functions, or of all. Raises SourceError and UsageError."""
    request = CompileRequest(source=source, language=language, options=options)
    trace = compile(source, options, language=language).check().trace
    other = Subject(request, ServerLimits(), trace).compilation(other_target(options)).trace
    return render_export(request, trace, other, functions, title)
