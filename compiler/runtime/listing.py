"""The `runtime` stage: the runtime's assembly after the program's, for those who ask to see it."""

from msgspec.structs import replace

from compiler.driver.context import Context
from compiler.runtime import runtime_assembly
from compiler.trace.manifest import Trace
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import Listing


def record_runtime(trace: Trace, ctx: Context) -> None:
    listings = trace.listings("asm")
    taken = {listing.name for listing in listings}
    with ctx.stage("runtime", "backend", lambda: Snapshot("asm", trace.preamble("asm"), listings)):
        for listing in runtime_assembly(ctx.options.target, ctx.options.syntax):
            name = f"{listing.name} (runtime)" if listing.name in taken else listing.name
            listings.append(replace(_without_places(listing), name=name))


def _without_places(listing: Listing) -> Listing:
    """Spans and origins would point into the user's source, which these rows did not come from."""
    blocks = [
        replace(
            block,
            span=None,
            origins=(),
            rows=[replace(row, span=None, origins=()) for row in block.rows],
        )
        for block in listing.blocks
    ]
    return replace(listing, blocks=blocks, span=None)
