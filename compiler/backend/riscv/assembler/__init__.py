"""The assembler for RISC-V that users write. It encodes what frontend/assembly has read.

forms, operands, expansion   a line of text becomes real instructions
width                        RV32 or RV64
layout                       offsets, and far branches
symbols, objects             bytes and relocations, by the back end's own encoder
flow, implicit, listing      functions, blocks and rows, for the views
"""

import re

from msgspec.structs import replace

from compiler.backend.riscv.assembler.flow import Flow
from compiler.backend.riscv.assembler.layout import lay_out
from compiler.backend.riscv.assembler.listing import Lister
from compiler.backend.riscv.assembler.objects import make_object
from compiler.backend.riscv.assembler.symbols import Symbols
from compiler.backend.riscv.assembler.width import choose_width
from compiler.backend.riscv.data import architecture
from compiler.driver.context import Context
from compiler.frontend.assembly.reader import read_program
from compiler.link.objects import ObjectCode
from compiler.targets import TARGETS
from compiler.trace.recorder import Snapshot

# They keep values in caller-saved registers across calls of functions that they have seen.
_INTERPROCEDURAL = re.compile(r"GCC|clang|phiscope")


def assemble_text(source: str, ctx: Context) -> tuple[ObjectCode, Snapshot]:
    program = read_program(source, ctx.limits)
    target, expansions = choose_width(program, ctx)
    if ctx.recorder:  # those who watch the trace grow need it with the stage
        ctx.recorder.manifest.options = replace(ctx.options, target=target)
    word_bytes = TARGETS[target].word_bytes
    items = lay_out(program, expansions, 8 * word_bytes)
    symbols = Symbols(program)
    code = make_object(program, items, symbols, target)
    ctx.diagnostics += symbols.stray_jumps(items)
    code.weak = [symbols.name(name) for name in program.weak if not program.defines(name)]
    is_compiled = any(map(_INTERPROCEDURAL.search, program.producers))
    code.convention = "interprocedural" if is_compiled else "standard"
    flow = Flow(program, items)
    listings = list(map(Lister(flow, symbols, code, ctx).listing, flow.functions))
    text = ["  .text", f"  .balign {code.sections['text'].align}", ""]
    preamble = "\n".join([f"  {architecture(word_bytes)}", *program.preamble, *text])
    return code, Snapshot("asm", preamble, listings)
