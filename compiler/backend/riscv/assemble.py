"""The `asm` stage: from finished machine code to an object for the linker.

Before:
    li t1, 100000    <- a pseudo-instruction: no real one holds so large a number
    add a0, t0, t1

After:
    lui t1, 0x18    <- 0x18 << 12 is 98304
    addiw t1, t1, 1696
    add a0, t0, t1
"""

from compiler.backend.machine.mir import MFunction, MInstr
from compiler.backend.riscv.data import CodeAddress, Data, section_of
from compiler.backend.riscv.encode import Text
from compiler.backend.riscv.expand import (
    JUMP_REACH,
    block_offsets,
    expand_constants,
    relax_branches,
)
from compiler.backend.riscv.printer import label_of
from compiler.driver.context import Context
from compiler.ir import startup
from compiler.ir.nodes import Module
from compiler.ir.runtime_names import needs_library
from compiler.ir.types import I32, PTR, array_type
from compiler.ir.values import ConstAggregate, Global, const_aggregate
from compiler.link.elf import uses_floats
from compiler.link.objects import ObjectCode, Safepoint
from compiler.support.diagnostics import Diagnostic, SourceError


def assemble(
    functions: list[MFunction], module: Module, safepoints: dict[MInstr, Safepoint], ctx: Context
) -> tuple[ObjectCode, str]:
    """The object, and the directives that come before the functions in its text."""
    pool: dict[int, Global] = {}
    for function in functions:
        expand_constants(function, pool)
    _check_data_size(module, ctx.limits.heap_bytes)
    variables = [each for each in module.globals.values() if each.name not in startup.LISTS]
    weak = module.weak_declarations()
    declared = [each.name for each in module.functions.values() if not each.blocks]
    declared += [each.name for each in module.globals.values() if not each.init]
    has_library = any(map(needs_library, declared))
    _choose_calls(functions, set(weak), has_library)
    text = Text()
    for function in functions:
        relax_branches(function)
        text.add(function, safepoints)
        variables += _jump_tables(function)
    data = Data(module.layout, [*variables, *pool.values()], _call_tables(module))
    code = ObjectCode(
        ctx.options.target,
        {"text": text.section(), **data.sections},
        text.symbols | data.symbols,
        text.relocations + data.relocations,
        text.rows,
        list(safepoints.values()),
        weak=weak,
        constructors=data.slots(".init_array"),
        destructors=data.slots(".fini_array")[::-1],
    )
    return code, data.directives(weak, has_library or uses_floats(code))


def _jump_tables(function: MFunction) -> list[Global]:
    tables = [block.table for block in function.blocks if block.table]
    offsets = block_offsets(function)[0] if tables else {}
    variables = []
    for symbol, blocks in tables:
        entries = (CodeAddress(label_of(function, b), function.name, offsets[b]) for b in blocks)
        init = ConstAggregate(array_type(I32, len(blocks)), tuple(entries))
        variables.append(Global(symbol, init.type, init, constant=True))
    return variables


def _call_tables(module: Module) -> dict[Global, str]:
    """The functions to call before `main`, and those to call after it, from the last backward."""
    tables = {}
    lists = {
        ".init_array": startup.constructors(module),
        ".fini_array": startup.destructors(module),
    }
    for section, listed in lists.items():
        if listed:
            entries = const_aggregate(array_type(PTR, len(listed)), [each for _, each in listed])
            tables[Global(module.unused_name(f"rx{section}"), entries.type, entries)] = section
    return tables


def _check_data_size(module: Module, limit: int) -> None:
    """All but the zeroed variables are written out byte by byte, so refuse before trying."""
    stored = (v for v in module.globals.values() if v.init and section_of(v) != "bss")
    size = sum(module.layout.size(variable.value_type) for variable in stored)
    if size > limit:
        message = f"the globals take {size:,} bytes, over the heap limit of {limit:,} (heap_bytes)"
        raise SourceError(Diagnostic(message))


def _choose_calls(functions: list[MFunction], weak: set[str], has_library: bool) -> None:
    """One `jal` serves where the callee is sure to be within its reach.

    The linker puts the runtime next to the program, and half of the reach is left for it. The
    runtime, which has no `main`, cannot know how large the program is. A `weak` callee may be at 0,
    and one in the C library, whose size is not known, anywhere.
    """
    instrs = [instr for function in functions for b in function.blocks for instr in b.instrs]
    padding = sum(function.align for function in functions)
    is_small = 8 * len(instrs) + padding < JUMP_REACH // 2  # even if relaxation doubles the code
    defined = {function.name for function in functions}
    for instr in instrs:
        if instr.call and instr.symbol:
            in_runtime = "main" in defined and not has_library and instr.symbol not in weak
            near = is_small and (instr.symbol in defined or in_runtime)
            forms = ("jump", "j") if instr.op == "tail" else ("call", "jal")
            instr.become(forms[near], instr.uses)
