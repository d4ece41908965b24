"""Where a function's code went when the function was inlined away."""

from collections import Counter

from app.views.summaries import summary
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Trace
from compiler.trace.rows import Listing


def hosts(trace: Trace, function: str) -> list[str]:
    """For each stage, the function itself, or after its removal the one with most of its code."""
    names = []
    for stage in trace.manifest.stages:
        names.append(function)  # the stage that removes it still shows it, going
        if function in stage.removed:
            chunks = {f: stage.functions[f] for f in stage.changed if f in stage.functions}
            shares = {f: _sources(trace, chunk)[function] for f, chunk in chunks.items()}
            if any(shares.values()):
                function = max(shares, key=shares.__getitem__)
    return names


@summary
def _sources(chunk: bytes) -> Counter[str]:
    """How many origins of a listing's rows lie in each function."""
    return Counter(name for row in unpack(chunk, Listing).rows() for name, _ in row.origins)
