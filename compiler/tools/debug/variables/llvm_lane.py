"""The variables in LLVM's pipeline. They are known for as long as they stay in their slots.

That is at -O0, and before the optimiser. Its passes keep no journal, so after them a variable is
listed but has no value.
"""

from collections.abc import Callable, Iterator
from functools import cache

from compiler import llvm
from compiler.frontend.front_end import FrontEnd
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.frontend.variables import Declarations, Declared
from compiler.ir.types import PTR, VOID
from compiler.ir.values import Global
from compiler.llvm.codegen.locations import locate_values
from compiler.llvm.optimizer.pipeline_input import input_listings
from compiler.tools.debug.variables.describe import Locate, Located
from compiler.tools.debug.variables.llvm_back_end import codegen_input
from compiler.tools.debug.variables.llvm_order import OUT_OF_STEP, LlvmOrder
from compiler.tools.debug.variables.llvm_places import LlvmPlaces
from compiler.tools.debug.variables.start import held_bytes
from compiler.tools.debug.variables.terms import (
    UNASSIGNED,
    Binding,
    Gone,
    Piece,
    Point,
    Scope,
    Stale,
    Term,
)
from compiler.trace.manifest import Trace
from compiler.trace.rows import Listing, Row

_OPTIMISED = Gone("unavailable after LLVM's optimiser: choose -O0")
_NO_SLOT = Gone("unavailable: LLVM has moved it")


def watch_llvm(front_end: FrontEnd, trace: Trace, key: str) -> tuple[Locate, Declarations]:
    options, given, stage = front_end.ctx.options, front_end.llvm_input, trace.manifest.stage(key)
    declarations = front_end.declarations(input_listings(given, front_end.ctx) if given else None)
    is_optimised = stage.phase != "frontend" and (options.opt != 0 or options.llvm_pipeline)
    if is_optimised or not declarations.functions:
        lane = _Lane(front_end, declarations, trace)
    elif stage.form == "ir":
        lane = _InIr(front_end, declarations, trace, key)
    else:
        lane = _InCode(front_end, declarations, trace, key)
    rows = {(each.name, row.id): row for each in trace.listings(key) for row in each.rows()}

    @cache
    def locate(function: str, id_: int, is_calling: bool) -> Located:
        row = rows[function, id_]
        return Located(row.span and row.span.line, lane.point(function, row, is_calling))

    return locate, declarations


class _Lane:
    def __init__(self, front_end: FrontEnd, declarations: Declarations, trace: Trace) -> None:
        self._declared = declarations.functions
        first = next(stage.key for stage in trace.manifest.stages if stage.form == "ir")
        inputs = {listing.name: listing for listing in trace.listings(first)}
        self._unassigned = cache(lambda function, slot: _before_any_write(inputs[function], slot))
        self._pointer_bytes = front_end.ctx.target.pointer_bytes

    def point(self, function: str, row: Row, is_calling: bool) -> Point | None:
        scope = self._scope(*_first_form(function, row), lambda _: _OPTIMISED)
        return Point((scope,), (Stale(None, 0, _OPTIMISED),))

    def _scope(self, function: str, row: int, address: Callable[[int], Term]) -> Scope:
        def binding(declared: Declared) -> Binding:
            slot, size = declared.address, held_bytes(declared, self._pointer_bytes)
            if isinstance(slot, str):
                term: Term = Global(slot, VOID, None)
            else:
                term = UNASSIGNED if row in self._unassigned(function, slot) else address(slot)
            return Binding(declared, (Piece(0, size, term, True),))

        visible = {each.name: each for each in self._declared.get(function, ()) if row in each.rows}
        return Scope(function, None, tuple(map(binding, visible.values())))


def _first_form(function: str, row: Row) -> tuple[str, int]:
    return row.origins[-1] if row.origins else (function, row.id)


def _before_any_write(listing: Listing, slot: int) -> set[int]:
    """The rows to which no path leads from one that may write to the slot."""
    names = {n for row in listing.rows() if row.id == slot for n in row.defs}
    if not names:  # a parameter points to it
        return set()
    blocks, unwritten = {block.id: block for block in listing.blocks}, set()
    work = []
    for block in listing.blocks:
        for row in block.rows:
            unwritten.add(row.id)
            if names.isdisjoint(row.uses) or row.opcode == "load":
                continue
            if row.opcode != "getelementptr":
                work += [edge.target for edge in block.edges]
                break
            names.update(row.defs)
    while work:
        if reached := blocks.pop(work.pop(), None):
            unwritten -= {row.id for row in reached.rows}
            work += [edge.target for edge in reached.edges]
    return unwritten


class _InIr(_Lane):
    def __init__(self, front_end: FrontEnd, declared: Declarations, trace: Trace, key: str) -> None:
        super().__init__(front_end, declared, trace)
        self._values: dict[str, dict[int, Term]] = {
            function.name: {value.id: value for value in (*function.params, *function.instrs())}
            for function in restore_module(trace, key).definitions()
        }

    def point(self, function: str, row: Row, is_calling: bool) -> Point | None:
        owner, id_ = _first_form(function, row)
        values = self._values[function] if owner == function else {}
        return Point((self._scope(owner, id_, lambda slot: values.get(slot, _NO_SLOT)),))


class _InCode(_Lane):
    def __init__(self, front_end: FrontEnd, declared: Declarations, trace: Trace, key: str) -> None:
        super().__init__(front_end, declared, trace)
        ctx, program = front_end.ctx, front_end.llvm_input or front_end.module
        given = codegen_input(ctx, lambda: llvm.compile_with_llvm(program, ctx))
        inputs = {name: ir for name, ir in given.sources.latest.items() if name in self._declared}
        # LLVM may give a nameless value another number.
        self._slots = {
            name: {
                row.id: row.defs[0]
                for row in ir.blocks[0].rows
                if row.opcode == "alloca" and not row.uses[1:] and not row.defs[0][1:].isdigit()
            }
            for name, ir in inputs.items()
        }
        wanted = {name: dict.fromkeys(own.values(), "ptr") for name, own in self._slots.items()}
        located = locate_values(given, ctx.options, wanted)
        self._functions = {
            code.name: (
                LlvmPlaces(code, located[code.name], wanted[code.name], ctx.target),
                LlvmOrder(inputs[code.name], code),
            )
            for code in trace.listings(key)
            if code.name in inputs
        }

    def point(self, function: str, row: Row, is_calling: bool) -> Point | None:
        if function not in self._functions:
            return None
        (places, order), slots = self._functions[function], self._slots[function]
        if (origin := order.row_at(row)) is None:
            return None

        def address(id_: int) -> Term:
            return places.find(slots[id_], PTR, row, is_calling) if id_ in slots else _NO_SLOT

        roots = {order.root(store) for store in order.out_of_step(row, origin)}
        stale = tuple(self._stale(function, roots, address))
        return Point((self._scope(function, origin.id, address),), stale)

    def _stale(
        self, function: str, roots: set[str], address: Callable[[int], Term]
    ) -> Iterator[Stale]:
        """A slot that is no variable's holds a temporary, to which a variable may still point."""
        sizes = {d.address: held_bytes(d, self._pointer_bytes) for d in self._declared[function]}
        ids = {name: id_ for id_, name in self._slots[function].items()}
        for root in sorted(roots):
            id_ = ids.get(root)
            if id_ is not None and id_ in sizes and not isinstance(at := address(id_), Gone):
                yield Stale(at, sizes[id_], OUT_OF_STEP)
            else:
                yield Stale(None, 0, OUT_OF_STEP)
