"""Where a function's code went when the function was inlined away."""

from weakref import WeakKeyDictionary

from app.rendering.summaries import summary
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Stage, Trace
from compiler.trace.rows import Listing

_INLINED_INTO: WeakKeyDictionary[Trace, dict[str, dict[str, str]]] = WeakKeyDictionary()  # by stage


def hosts(trace: Trace, function: str) -> list[str]:
    """For each stage, the function itself, or after its removal the one with most of its code."""
    names = []
    for stage in trace.manifest.stages:
        names.append(function)  # the stage that removes it still shows it, as deleted
        if function in stage.removed:
            function = _inlined_into(trace, stage).get(function, function)
    return names


def _inlined_into(trace: Trace, stage: Stage) -> dict[str, str]:
    """For each function that the stage removed, the one that has most of its code."""
    known = _INLINED_INTO.setdefault(trace, {})
    if stage.key not in known:
        # LLVM deletes a function at a later stage than the one that changed its callers.
        callers = [name for name in stage.changed if name in stage.functions] or stage.functions
        shares = [
            (len(lines), function, caller)
            for caller in callers
            for function, lines in _lines_by_origin(trace, stage.functions[caller]).items()
        ]
        shares.sort(key=lambda share: -share[0])
        known[stage.key] = {function: caller for _, function, caller in reversed(shares)}
    return known[stage.key]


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
