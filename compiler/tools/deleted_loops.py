"""Warns when the optimiser deleted a whole loop, so that a benchmark measures nothing."""

from collections.abc import Iterator
from itertools import pairwise

from compiler.analysis.dominators import DominatorTree
from compiler.analysis.loops import LoopForest
from compiler.frontend.languages import LANGUAGES
from compiler.trace.manifest import Trace
from compiler.trace.rows import BlockRows, Listing, Origin

_REMARK = "deleted the whole loop"


def deleted_loop_notices(trace: Trace) -> list[str]:
    """One sentence for each loop of the source that was deleted because it had no effect."""
    deleted = list(_deleted_loops(trace))
    lines = _written_loops(trace) if deleted else {}
    notices: dict[int, str] = {}
    for key, function, header in deleted:
        origins = ((function, header.id), *header.origins)
        if line := next((lines[origin] for origin in origins if origin in lines), None):
            notices.setdefault(
                line,  # inlining makes copies of one loop
                f"The whole loop at line {line} in `{function}` was deleted by `{key}`, because "
                "the program does the same without it. To measure it, print a result of it that "
                "depends on the input.",
            )
    return list(notices.values())


def _deleted_loops(trace: Trace) -> Iterator[tuple[str, str, BlockRows]]:
    """The stage, the function and the header of each."""
    for before, stage in pairwise(trace.manifest.stages):
        headers: dict[str, set[int | None]] = {}
        for remark in trace.remarks(stage.key) if stage.phase == "optimize" else ():
            if remark.message.startswith(_REMARK):
                headers.setdefault(remark.function, set()).add(remark.id)
        for function, ids in headers.items():
            listing = trace.listing(before.key, function)
            blocks = listing.blocks if listing else []
            yield from ((stage.key, function, block) for block in blocks if block.id in ids)


def _written_loops(trace: Trace) -> dict[Origin, int]:
    """For each block of a loop that the author wrote, the loop's line.

    The compiler makes loops too: to compare, clone or fill an array, and of a tail recursion.
    """
    language = LANGUAGES.get(trace.manifest.language)  # a link can outlive a plugin's language
    labels = language.loop_labels if language else ()
    first_ir = trace.manifest.portable_stages[0]
    return {
        (listing.name, block): header.span.line
        for listing in trace.listings(first_ir.key)
        for block, header in _innermost_headers(listing).items()
        if header.span and header.label.startswith(labels)
    }


def _innermost_headers(listing: Listing) -> dict[int, BlockRows]:
    blocks = {block.id: block for block in listing.blocks}
    tree = DominatorTree(listing.blocks[0].id, lambda id_: [e.target for e in blocks[id_].edges])
    return {id_: blocks[loop.header] for id_, loop in LoopForest(tree).innermost.items()}
