"""The `runtime` stage: the runtime's assembly after the program's, for those who ask to see it."""

from functools import cache

from msgspec.structs import replace

from compiler.context import Context
from compiler.options import Options, Syntax, Target
from compiler.pipeline import build_runtime
from compiler.runtime import runtime_source
from compiler.trace.manifest import Manifest, Trace
from compiler.trace.recorder import Recorder, Snapshot
from compiler.trace.rows import Listing


def record_runtime(trace: Trace, ctx: Context) -> None:
    own = trace.listings("asm")
    taken = {listing.name for listing in own}
    with ctx.stage(
        "runtime", "backend", lambda: Snapshot("asm", trace.preamble("asm"), own + added)
    ):
        added = [
            replace(listing, name=f"{listing.name} (runtime)") if listing.name in taken else listing
            for listing in _runtime_listings(ctx.options.target, ctx.options.syntax)
        ]


@cache
def _runtime_listings(target: Target, syntax: Syntax) -> list[Listing]:
    options = Options(target=target, syntax=syntax, unchecked=True)
    recorder = Recorder(Manifest(language="rx", options=options))
    build_runtime(runtime_source(), options, recorder)
    return [_without_places(listing) for listing in recorder.trace.listings("asm")]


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
