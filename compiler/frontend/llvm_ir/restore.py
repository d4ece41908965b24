"""Rebuilds a recorded stage as IR: its text is parsed, and its rows restore the ids."""

from compiler.frontend.dump.modules import read_stage
from compiler.frontend.llvm_ir import read_module
from compiler.ir.nodes import Function, Module
from compiler.support.diagnostics import UsageError
from compiler.support.limits import Limits
from compiler.trace.manifest import Trace
from compiler.trace.rows import Listing, module_text

# What passed the limits once may have grown since, as when a comparison's mask is widened.
_NO_LIMITS = Limits(nesting=1 << 12, vector_bits=1 << 20)


def uses_va_list(trace: Trace, key: str) -> bool:
    """Whether the stage is bound to its own target's way of passing variable arguments."""
    return " @llvm.va_start.p0(" in trace.preamble(key)


def restore_module(trace: Trace, key: str) -> Module:
    if trace.manifest.stage(key).form != "ir":
        raise UsageError(f"the stage `{key}` is not IR, so nothing can go on from it")
    if trace.manifest.lane == "dump":
        return read_stage(trace, key, _NO_LIMITS)
    listings = trace.listings(key)
    module, _ = read_module(module_text(trace.preamble(key), listings), _NO_LIMITS)
    next_ids: dict[str, int] = {}
    for stage in trace.manifest.stages:
        next_ids |= stage.next_ids
        if stage.key == key:
            break
    library = set(trace.manifest.library)
    for listing in listings:
        function = module.functions[listing.name]
        _restore_identities(function, listing)
        function.next_id = next_ids.get(listing.name) or _past_every_id(listing)
        function.library = listing.name in library
    return module


def _past_every_id(listing: Listing) -> int:
    """LLVM's stages record no counters."""
    rows = listing.params + listing.rows()
    return 1 + max([row.id for row in rows] + [block.id for block in listing.blocks])


def _restore_identities(function: Function, listing: Listing) -> None:
    function.span = listing.span
    for param, row in zip(function.params, listing.params, strict=True):
        param.id, param.span, param.variable = row.id, row.span, row.variable
    for block, recorded in zip(function.blocks, listing.blocks, strict=True):
        assert block.span
        label_line = block.span.line
        block.id, block.span, block.origins = recorded.id, recorded.span, recorded.origins
        for instr in block.instrs:
            assert instr.span
            row = recorded.rows[instr.span.line - label_line - 1]
            instr.id, instr.span = row.id, row.span
            instr.origins, instr.variable = row.origins, row.variable
