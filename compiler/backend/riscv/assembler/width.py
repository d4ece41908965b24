"""Whether a program is for RV32 or RV64, and its instructions expanded for that width."""

import re

from compiler.backend.riscv.assembler.expansion import Needs64BitsError, Step, expand
from compiler.driver.context import Context
from compiler.frontend.assembly.program import Instruction, Program
from compiler.frontend.assembly.statements import AssemblyError, quoted
from compiler.support.diagnostics import Diagnostic, Offer, SourceError
from compiler.targets import DEFAULT_TARGET, TARGETS, TargetName

_MOST_ERRORS = 20

Expansions = dict[Instruction, list[Step]]


def choose_width(program: Program, ctx: Context) -> tuple[TargetName, Expansions]:
    """By the option, else by `.attribute arch`, else by whether 32 bits would do."""
    by_width = {8 * each.word_bytes: name for name, each in TARGETS.items() if each.own_back_end}
    target, stated = TARGETS[ctx.options.target], _stated_width(program)
    if not target.own_back_end:
        message = f"this is RISC-V assembly, so it cannot be assembled for {target.title}"
        raise SourceError(Diagnostic(message, offer=Offer.of("Use RISC-V", target="")))
    # The default target says nothing of what the user wants: `xlen` does, for that width.
    if bits := ctx.options.xlen or (target.name != DEFAULT_TARGET) * 8 * target.word_bytes:
        given = by_width[bits]
        if program.architecture and stated != bits:
            message = f"the target is {given}, so this request for RV{stated} is ignored"
            ctx.diagnostics.append(Diagnostic(message, program.architecture.span, "notice"))
        return given, _expand_all(program, bits, f"the target is {given}")
    if stated:
        return by_width[stated], _expand_all(program, stated, "`.attribute arch` asks for RV32")
    try:
        expansions = _expand_all(program, 32)
    except Needs64BitsError:
        return by_width[64], _expand_all(program, 64)
    message = (
        "this is assembled for RV32, as it has no 64-bit instruction;"
        ' the line `.attribute arch, "rv32im"` would say so'
    )
    offer = Offer.of("Assemble it for RV64", xlen="64")
    ctx.diagnostics.append(Diagnostic(message, severity="notice", offer=offer))
    return by_width[32], expansions


def _stated_width(program: Program) -> int | None:
    if not (attribute := program.architecture):
        return None
    if found := re.match(r"rv(32|64)", attribute.operands.lower()):
        return int(found[1])
    error = AssemblyError(f"the architecture {quoted(attribute.operands)} is neither rv32 nor rv64")
    raise error.at(attribute.span)


def _expand_all(program: Program, bits: int, reason: str = "") -> Expansions:
    """Without a `reason` for the width, the first instruction that needs more ends the attempt."""
    expansions: Expansions = {}
    known: dict[tuple[str, str, bool], list[Step]] = {}  # most lines come many times
    errors: list[Diagnostic] = []
    for piece in (piece for section in program.sections.values() for piece in section.pieces):
        if not isinstance(piece, Instruction) or len(errors) == _MOST_ERRORS:
            continue
        name, operands, span, _ = piece.statement
        key = (name, operands, piece.position_independent)
        try:
            known[key] = expansions[piece] = known.get(key) or expand(piece, program, bits)
        except AssemblyError as error:
            if isinstance(error, Needs64BitsError) and not reason:
                raise
            hint = reason if isinstance(error, Needs64BitsError) else error.help
            errors.append(Diagnostic(str(error), span, help=hint))
    if errors:
        raise SourceError(*sorted(dict.fromkeys(errors), key=lambda error: error.span))
    return expansions
