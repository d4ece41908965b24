"""Prints machine code as the rows that the trace keeps; the last stage's is valid for GNU as."""

import re
from ctypes import c_float
from functools import lru_cache
from struct import pack, unpack

from compiler.backend.machine.mir import MBlock, MFunction, MInstr
from compiler.backend.riscv.isa import (
    BLOCK_ENDS,
    BRANCHES,
    FLOAT_CONSTANTS,
    FLOAT_OPS,
    IMMEDIATE_OPS,
    LOADS,
    REGISTER_NAMES,
    REGISTER_OPS,
    ROUNDING,
    SIGN_OPS,
    STORES,
    TO_INTEGER,
    ZERO,
)
from compiler.trace.rows import BlockRows, Edge, Listing, Row

_UNSAFE = re.compile(r"^[^A-Za-z_]|[^A-Za-z0-9_.]")
_ESCAPE = re.compile(r"\$(?!d[89a-f]\w\w\$)([0-9a-f]{1,5})\$")
_RESERVED = re.compile(rf"{'|'.join(REGISTER_NAMES)}|fp|[xf]\d+")
# The assembler's shorter names for an instruction with one fixed operand.
_WITH_IMMEDIATE = {("addiw", 0): "sext.w", ("sltiu", 1): "seqz", ("xori", -1): "not"}
_FROM_ZERO = {"sub": "neg", "subw": "negw", "sltu": "snez", "slt": "sgtz"}
_AGAINST_ZERO = {"beq": "beqz", "bne": "bnez", "blt": "bltz", "bge": "bgez"}
_ZERO_AGAINST = {"blt": "bgtz", "bge": "blez"}
_MODES = {number: name for name, number in ROUNDING.items()}


@lru_cache(maxsize=4096)
def symbol_text(name: str) -> str:
    """A spelling that the assembler takes for any name, and for no two names alike."""
    if _RESERVED.fullmatch(name):
        return f"{name}$"
    text = _UNSAFE.sub(lambda match: f"${ord(match[0]):x}$", name)
    return f"_$_{text}" if text.startswith("$") else text


def symbol_named(text: str) -> str:
    """The name that `symbol_text` spells so, or else the text itself."""
    escaped = text.removeprefix("_$_")
    name = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), escaped).removesuffix("$")
    return name if "\0" not in name and symbol_text(name) == text else text


def address_text(symbol: str, offset: int) -> str:
    return f"{symbol_text(symbol)}{offset:+}" if offset else symbol_text(symbol)


def number_text(constant: MInstr) -> str:
    """The number that it loads: a float in digits enough to tell it from its neighbours."""
    if constant.op not in FLOAT_CONSTANTS:
        return str(constant.imm)
    is_double = constant.op == "li.d"
    (number,) = unpack("<d" if is_double else "<f", pack("<q" if is_double else "<i", constant.imm))
    if is_double:
        return repr(number)
    shorter = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    return repr(next((each for each in shorter if c_float(each).value == number), number))


def label_of(function: MFunction, block: MBlock) -> str:
    return (
        block.listing.label if block.listing else f".L{function.number}.{symbol_text(block.name)}"
    )


def _offset(instr: MInstr) -> str:
    if instr.slot:
        return f"[{instr.slot.name}{instr.imm:+}]" if instr.imm else f"[{instr.slot.name}]"
    return f"%lo({address_text(instr.symbol, instr.imm)})" if instr.symbol else str(instr.imm)


def _branch(op: str, uses: tuple[str, ...]) -> tuple[str, str]:
    left, right = uses
    if right == "zero" and op in _AGAINST_ZERO:
        return _AGAINST_ZERO[op], left
    if left == "zero" and op in _ZERO_AGAINST:
        return _ZERO_AGAINST[op], right
    return op, f"{left}, {right}"


def _spell(
    function: MFunction, instr: MInstr, defs: tuple[str, ...], uses: tuple[str, ...]
) -> tuple[str, str]:
    """The mnemonic and the operands."""
    op = instr.op
    if op in REGISTER_OPS:
        if instr.uses[0] == ZERO and op in _FROM_ZERO:
            return _FROM_ZERO[op], f"{defs[0]}, {uses[1]}"
        return op, f"{defs[0]}, {uses[0]}, {uses[1]}"
    if op in IMMEDIATE_OPS:
        short = _WITH_IMMEDIATE.get((op, instr.imm))
        if short:
            return short, f"{defs[0]}, {uses[0]}"
        return op, f"{defs[0]}, {uses[0]}, {_offset(instr)}"
    if op in LOADS:
        return op, f"{defs[0]}, {_offset(instr)}({uses[0]})"
    if op in STORES:
        return op, f"{uses[1]}, {_offset(instr)}({uses[0]})"
    if op == "mv":
        return ("li", f"{defs[0]}, 0") if instr.uses[0] == ZERO else (op, f"{defs[0]}, {uses[0]}")
    if op == "li":
        return op, f"{defs[0]}, {instr.imm}"
    if op in BRANCHES and instr.target:
        op, operands = _branch(op, uses)
        return op, f"{operands}, {label_of(function, instr.target)}"
    if op in FLOAT_OPS or op in SIGN_OPS:
        return op, ", ".join([*defs, *uses, *([_MODES[instr.imm]] if op in TO_INTEGER else [])])
    if op in FLOAT_CONSTANTS:
        return op, f"{defs[0]}, {number_text(instr)}"
    if op == "lui":
        high = f"%hi({address_text(instr.symbol, instr.imm)})" if instr.symbol else hex(instr.imm)
        return op, f"{defs[0]}, {high}"
    if op == "la":
        return op, f"{defs[0]}, {address_text(instr.symbol, instr.imm)}"
    if op == "jr":
        return op, uses[0]
    if op == "call" and not instr.symbol:
        return "jalr", "ra"
    place = label_of(function, instr.target) if instr.target else symbol_text(instr.symbol)
    return op, f"{place}, t6" if op == "jump" else place


def _row(function: MFunction, block: MBlock, instr: MInstr) -> Row:
    name_of = function.names.__getitem__
    defs, uses = tuple(map(name_of, instr.defs)), tuple(map(name_of, instr.uses))
    if instr.op == "phi":
        pairs = zip(uses, block.preds, strict=True)
        entries = ", ".join([f"[{use}, {label_of(function, pred)}]" for use, pred in pairs])
        op, operands = "phi", f"{defs[0]}, {entries}"
    else:
        op, operands = _spell(function, instr, defs, uses)
    text = f"{op} {operands}" if operands else op
    if instr.comment:
        text = f"{text}  # {instr.comment}"
    if ZERO in instr.uses:
        uses = tuple([use for use in uses if use != "zero"])
    span, origins, variable = instr.source
    instr.row = row = Row(instr.id, text, op, defs, uses, span, origins, variable if defs else "")
    return row


def _edges(block: MBlock, following: MBlock | None) -> list[Edge]:
    if table := block.table:
        return [Edge(entry.id, "table") for entry in dict.fromkeys(table.entries)]
    edges = [
        Edge(instr.target.id, "true" if instr.op in BRANCHES else "")
        for instr in block.instrs[-2:]
        if instr.target
    ]
    if following:
        edges.append(Edge(following.id))
    if len(edges) == 2:
        edges[1] = Edge(edges[1].target, "false")
    return edges


def _list_block(function: MFunction, block: MBlock, following: MBlock | None) -> BlockRows:
    """A block that has not changed keeps the listing that it had."""
    rows = [instr.row or _row(function, block, instr) for instr in block.phis + block.instrs]
    falls_through = not (rows and block.instrs[-1].op in BLOCK_ENDS)
    old = block.listing
    if old is None or old.rows != rows or falls_through or block.table:
        label = label_of(function, block)
        edges = _edges(block, following if falls_through else None)
        if old is None or old.rows != rows or old.edges != edges:
            block.listing = old = BlockRows(block.id, label, rows, edges, *block.source[:2])
    return old


def list_function(function: MFunction, directives: bool = False) -> Listing:
    blocks = [
        _list_block(function, block, following) for block, following in function.blocks_and_next()
    ]
    name = symbol_text(function.name)
    binding = ".weak" if function.weak else ".globl"
    header = f"  {binding} {name}\n{name}:" if directives and function.exported else f"{name}:"
    if directives and function.align:
        header = f"  .balign {function.align}\n{header}"
    return Listing(function.name, header, blocks, span=function.span)
