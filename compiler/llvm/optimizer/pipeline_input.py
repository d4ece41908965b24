"""What goes into LLVM's pipeline: numbered IR text, made from the user's or from our own."""

import re
from itertools import count
from typing import NamedTuple

from compiler.driver.context import Context
from compiler.frontend.source_map import IrText
from compiler.ir.nodes import Module
from compiler.ir.printer import print_preamble
from compiler.llvm.bridge.libcalls import LIBRARY, Libcalls
from compiler.llvm.bridge.syntax import codegen_header, make_local, with_target
from compiler.llvm.dumps import ir_dumps
from compiler.llvm.dumps.dumped import Dumped
from compiler.llvm.dumps.origins import Sources
from compiler.llvm.optimizer.admit import Admitted, admit
from compiler.llvm.optimizer.formats import wrap_formats
from compiler.llvm.optimizer.positions import Positions
from compiler.llvm.optimizer.soft_float import with_soft_float
from compiler.llvm.processors import target_lines
from compiler.support.diagnostics import Diagnostic, Offer, SourceError
from compiler.support.options import as_llvm_sees
from compiler.support.processor import processor_of
from compiler.targets import TARGETS
from compiler.trace.recorder import Snapshot
from compiler.trace.rows import BlockRows, Edge, Listing


class PipelineInput(NamedTuple):
    text: str
    sources: Sources
    snapshot: Snapshot
    unrunnable: str = ""


def from_module(module: Module, ctx: Context) -> PipelineInput:
    snapshot = ctx.snapshot(module)
    sources, libcalls = Sources(snapshot.listings, snapshot.library), Libcalls(module, LIBRARY)
    sources.adopt(module, libcalls.aliases)
    functions = sources.text(
        lambda listing: codegen_header(listing.header),
        lambda _listing, row, _number: row.text,
    )
    preamble = with_target(make_local(print_preamble(module)), _target_lines(module, ctx))
    return PipelineInput(libcalls.hide(preamble + functions), sources, snapshot)


def _target_lines(module: Module, ctx: Context) -> str:
    """Our front ends have built the size of a pointer into the module."""
    processor = processor_of(ctx.options)
    lines, ours = target_lines(processor), 8 * module.layout.pointer_bytes
    theirs = int(bits[1]) if (bits := re.search(r"-p0?:(\d+)", lines)) else 64
    if theirs != ours and not processor.target:
        message = f"this program was laid out for {ours}-bit pointers"
        fitting = (name for name, each in TARGETS.items() if 8 * each.pointer_bytes == theirs)
        offers = (Offer.of(f"Lay it out as for {name}", target=name) for name in fitting)
        reason = f"{message}, but those of {processor.architecture} have {theirs} bits"
        raise SourceError(Diagnostic(reason, offer=next(offers, None)))
    return lines


def from_text(given: IrText, ctx: Context) -> PipelineInput:
    text, source, unrunnable, long_bytes = _admit(given, ctx)
    positions = Positions(source)
    listings, headers, whole_lines = [], {}, [""]
    for name, definition in ir_dumps.split_functions(text):
        listings.append(_listing(ir_dumps.read_function(name, definition), positions))
        lines = ir_dumps.logical_lines(definition)
        header = next(line for line in lines if line.startswith("define "))
        headers[name] = header.removesuffix(" {")
        whole_lines += [line.strip() for line in lines if line.startswith("  ")]
    library: list[str] = []
    if source_map := given.source_map:
        library = [listing.name for listing in listings if source_map.is_library(listing)]
        listings = [*map(source_map.moved_listing, listings)]
    sources = Sources(listings, library)
    rest = with_soft_float(ir_dumps.DEFINITION.sub("", text))
    # Taking `printf` apart only serves a run. Without one, LLVM's passes should see the call.
    options = as_llvm_sees(ctx.options)
    runs = processor_of(options).target and ("main" in headers or not options.llvm_pipeline)
    wrappers = wrap_formats(rest, whole_lines, sources, long_bytes, ctx) if runs else ""
    # The rows hide metadata and attributes, but LLVM's passes should have them.
    functions = sources.text(
        lambda listing: headers[listing.name], lambda _listing, _row, number: whole_lines[number]
    )
    snapshot = Snapshot("ir", ir_dumps.read_preamble(text), listings, library)
    return PipelineInput(rest + wrappers + functions, sources, snapshot, unrunnable)


def input_listings(given: IrText, ctx: Context) -> list[Listing]:
    """Those of `from_text`, with spans that are still lines of the IR."""
    text, source, *_ = _admit(given, ctx)
    positions, functions = Positions(source), ir_dumps.split_functions(text)
    return [_listing(ir_dumps.read_function(*each), positions) for each in functions]


def _admit(given: IrText, ctx: Context) -> Admitted:
    """What is said about another compiler's IR is said at the lines that it was made from."""
    if not given.source_map:
        return admit(given.text, ctx)
    move, earlier = given.source_map.diagnostic, len(ctx.diagnostics)
    try:
        return admit(given.text, ctx, from_clang=True)
    except SourceError as error:
        raise SourceError(*map(move, error.diagnostics)) from None
    finally:
        ctx.diagnostics[earlier:] = map(move, ctx.diagnostics[earlier:])


def _listing(dumped: Dumped, positions: Positions) -> Listing:
    name, header = dumped.name, positions.headers.get(dumped.name)
    spans = positions.spans(name, [line for block in dumped.blocks for line in block.lines])
    ids = {block.label: id_ for id_, block in enumerate(dumped.blocks, 1)}
    row_ids = count(len(ids) + 1)
    params = [line.row(next(row_ids), header) for line in dumped.params]
    blocks = []
    for block in dumped.blocks:
        rows = [line.row(next(row_ids), next(spans)) for line in block.lines]
        edges = [Edge(ids[target], label) for target, label in block.edges]
        blocks.append(BlockRows(ids[block.label], block.label, rows, edges, rows[0].span))
    return Listing(name, dumped.header, blocks, dumped.footer, params, header)
