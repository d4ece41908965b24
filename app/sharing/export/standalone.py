"""The export for the command line, which compiles in its own process."""

from collections.abc import Sequence
from itertools import chain

from app.service.compiled import Compiled, CompileRequest
from app.sharing.export.document import Choice, other_targets, render_head
from app.sharing.export.plan import changes_in, plan_export
from app.sharing.export.views import render_part
from compiler.compilation import Compilation, compile
from compiler.tools.prove import prove_stage
from compiler.tools.prove.verdicts import ProofLimits


def export_html(
    source: str,
    compilation: Compilation,
    functions: Sequence[str] = (),
    title: str = "",
    *,
    prove: bool = False,
) -> str:
    """The file for these functions, or for all. Raises UsageError."""
    parts = plan_export(compilation.trace, functions).parts
    options, language = compilation.options, compilation.trace.manifest.language
    retargeted = [
        options.retargeted(target) for target in other_targets(compilation.trace.manifest)
    ]
    others = [
        compile(source, each, language=language, limits=compilation.limits, llvm_passes=False).trace
        for each in retargeted
    ]
    request = CompileRequest(source=source, language=language, options=options)
    compiled = Compiled("", request, "", compilation.trace, done=True)
    limits = ProofLimits(seconds=compilation.limits.proof_seconds)
    changes = changes_in(compilation.trace, chain(*parts)) if prove else []
    proofs = [prove_stage(compilation.trace, *change, limits) for change in changes]
    head = render_head(compiled, others, Choice(list(functions), title), proofs)
    return "".join([head, *(render_part(compiled, cells, proofs) for cells in parts)])
