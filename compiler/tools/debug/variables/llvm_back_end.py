"""The variables in the code that LLVM generates for our last IR, as it does for x86-64."""

from collections.abc import Callable
from functools import cache

from compiler import llvm
from compiler.driver.context import Context
from compiler.ir.nodes import Local
from compiler.ir.types import PTR, FloatType, IntType
from compiler.llvm.codegen.locations import CodegenInput, locate_values
from compiler.tools.debug.variables.collector import Rooting
from compiler.tools.debug.variables.describe import Locate, Located
from compiler.tools.debug.variables.history import History
from compiler.tools.debug.variables.llvm_order import OUT_OF_STEP, LlvmOrder
from compiler.tools.debug.variables.llvm_places import LlvmPlaces
from compiler.tools.debug.variables.stale import written_by
from compiler.tools.debug.variables.terms import at_line, map_point, with_stale
from compiler.tools.debug.variables.translate import in_machine_code
from compiler.trace.rows import Listing


class _CaughtError(Exception):
    """Carries the code generator's input out of the compilation."""


def codegen_input(ctx: Context, compile_: Callable[[], object]) -> CodegenInput:
    """Compiles only as far as that."""

    def catch(*given: object) -> None:
        raise _CaughtError(*given)

    ctx.on_codegen = catch
    try:
        compile_()
    except _CaughtError as caught:
        return CodegenInput(*caught.args)
    raise AssertionError("the compilation generated no code")


def watch_code_generator(history: History, ctx: Context, listings: list[Listing]) -> Locate:
    module, code = history.module, {listing.name: listing for listing in listings}
    versions = {f.name: history.latest[f] for f in module.definitions() if not f.library}
    wanted = {
        name: {v.ref: str(v.type) for v in (*version.params, *version.rows) if _fits_register(v)}
        for name, version in versions.items()
    }
    instrs = {(each.name, row.id): row for each in listings for row in each.rows()}
    given = codegen_input(ctx, lambda: llvm.generate(module, ctx))
    located, rooting = locate_values(given, ctx.options, wanted), Rooting(module)

    @cache
    def function(name: str) -> tuple[LlvmPlaces, LlvmOrder]:
        version = versions[name]
        slots = {row.ref for row in next(iter(version.blocks.values())) if version.extent(row)}
        places = LlvmPlaces(code[name], located[name], slots, ctx.target)
        return places, LlvmOrder(given.sources.latest[name], code[name])

    @cache
    def locate(name: str, id_: int, is_calling: bool) -> Located:
        if name not in versions:
            return Located(None, None)
        version, instr, (places, order) = versions[name], instrs[name, id_], function(name)
        line, row = instr.span and instr.span.line, order.row_at(instr)
        if row is None:
            return Located(line, None)
        stores = (version.by_id[each.id] for each in order.out_of_step(instr, row))
        stale = [written_by(version, store, OUT_OF_STEP) for store in stores]
        point = with_stale(rooting.marked(version, version.by_id[row.id]), stale)
        point = at_line(point, instr.span, row.span)
        find = in_machine_code(version, lambda v: places.find(v.ref, v.type, instr, is_calling))
        return Located(line, map_point(point, find))

    return locate


def _fits_register(value: Local) -> bool:
    return value.type is PTR or (
        isinstance(value.type, IntType | FloatType) and value.type.bits <= 64
    )
