"""Where a function's code went when the function was inlined away."""

from app.views.summaries import summary
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Stage, Trace
from compiler.trace.rows import Listing


def hosts(trace: Trace, function: str) -> list[str]:
    """For each stage, the function itself, or after its removal the one with most of its code."""
    names = []
    for stage in trace.manifest.stages:
        names.append(function)  # the stage that removes it still shows it, going
        if function in stage.removed:
            # LLVM deletes a function at a later stage than the one that changed its callers.
            callers = [f for f in stage.changed if f in stage.functions] or stage.functions
            shares = {f: len(source_lines(trace, stage, f, function)) for f in callers}
            if any(shares.values()):
                function = max(shares, key=shares.__getitem__)
    return names


def source_lines(trace: Trace, stage: Stage, host: str, function: str) -> list[int]:
    """For each row of `host` that was made from `function`, its line in the source, or 0."""
    chunk = stage.functions.get(host)
    return _lines_by_origin(trace, chunk).get(function, []) if chunk else []


@summary
def _lines_by_origin(chunk: bytes) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    for row in unpack(chunk, Listing).rows():
        for name in dict.fromkeys(name for name, _ in row.origins):
            lines.setdefault(name, []).append(row.span.line if row.span else 0)
    return lines
