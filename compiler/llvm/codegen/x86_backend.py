"""x86-64 code for our final IR: LLVM's code generator alone, so that our passes are measured."""

from compiler.analysis.predictability import follows_data, steers_dispatch
from compiler.driver.context import Context
from compiler.driver.stages import StageError
from compiler.ir.nodes import Module
from compiler.ir.ops import Op
from compiler.ir.printer import print_preamble
from compiler.link.objects import ObjectCode
from compiler.link.stackmaps import root_place
from compiler.llvm.bridge.libcalls import COPIES, FUSED, Libcalls
from compiler.llvm.bridge.process import LlvmError
from compiler.llvm.bridge.syntax import codegen_header, make_local, substitute, with_target
from compiler.llvm.codegen.stages import generate_code, record_machine_passes, recording
from compiler.llvm.codegen.statepoints import Statepoints
from compiler.llvm.dumps.origins import Sources
from compiler.llvm.processors import target_lines
from compiler.support.processor import baseline
from compiler.targets import TargetName
from compiler.trace.manifest import Failure
from compiler.trace.rows import Listing, Origin, Row

# Loop strength reduction is an optimiser in its own right, hidden in the code generator.
_FLAGS = ("-disable-lsr",)


def generate(module: Module, ctx: Context) -> ObjectCode:
    final, target = ctx.snapshot(module), ctx.options.target
    sources, statepoints = Sources(final.listings), Statepoints(module)
    fuses = any(function.intrinsic == "fma" for function in module.functions.values())
    libcalls = Libcalls(module, COPIES + FUSED * fuses)
    sources.adopt(module, libcalls.aliases)
    text = libcalls.hide(_text(module, sources, statepoints, target))
    try:
        generated = generate_code(text, sources, ctx, _FLAGS)
    except LlvmError as error:
        raise StageError(Failure("asm", f"LLVM's code generator failed: {error}")) from error
    record_machine_passes(generated, ctx)
    assert generated.file
    code = generated.file.code
    passes = generated.machine_passes
    with recording(ctx, "gc-stackmaps", "gc", passes[-1][1] if passes else final):
        for call, safepoint in statepoints.convert(generated.file):
            code.safepoints.append(safepoint)
            places = [f"`{root.name}` at {root_place(root, target)}" for root in safepoint.roots]
            roots = ", ".join(places) or "no roots"
            ctx.remark_row(call.function.name, call.id, f"stack map: {roots}", call.span, "note")
    with recording(ctx, "asm", "backend", generated.assembly):
        libcalls.restore(code)
    return code


def _conditional_moves(module: Module) -> set[Origin]:
    """The selects that LLVM must not turn back into branches, as it does many in loops."""
    return {
        (function.name, instr.id)
        for function in module.definitions()
        for instr in function.instrs()
        if instr.op is Op.SELECT and follows_data(instr) and not steers_dispatch(instr)
    }


def _text(module: Module, sources: Sources, statepoints: Statepoints, target: TargetName) -> str:
    moves = _conditional_moves(module)

    def header(listing: Listing) -> str:
        walked = ' "frame-pointer"="all"' * (listing.name in statepoints.functions)
        return codegen_header(listing.header) + walked

    def instruction(listing: Listing, row: Row, number: int) -> str:
        if row.opcode == "select" and (listing.name, row.id) in moves:
            return f"{row.text}, !unpredictable !{{}}"
        if row.opcode != "call":
            return row.text
        if row.text.startswith("call void @llvm.gcroot("):  # its slot is among the roots already
            return ""
        return row.text + statepoints.bundle(listing.name, row.id, number)

    preamble = with_target(make_local(print_preamble(module)), target_lines(baseline(target)))
    text = preamble + sources.text(header, instruction)
    # LLVM's `minnum` may give either of two zeros. Ours gives -0.0, which LLVM calls `minimumnum`.
    for name in ("min", "max"):
        if f"@llvm.{name}num." in text:
            text = substitute(rf"@llvm\.{name}num\.", f"@llvm.{name}imumnum.", text)
    return text
