"""Load one lane instead of a whole vector, when that lane is all that is wanted of it."""

from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, I16, I32, I64, VectorType
from compiler.ir.values import ConstInt, const


def run(function: Function, ctx: Context) -> None:
    for extract in [instr for instr in function.instrs() if instr.op is Op.EXTRACTELEMENT]:
        load, index = extract.args
        if not (isinstance(load, Instr) and load.op is Op.LOAD and isinstance(index, ConstInt)):
            continue
        assert isinstance(load.type, VectorType)
        has_address = extract.type in (I8, I16, I32, I64) and index.value < load.type.count
        if has_address and len(load.users) == 1 and not load.volatile:
            _narrow(load, extract, index.value, ctx)


def _narrow(load: Instr, extract: Instr, lane: int, ctx: Context) -> None:
    """The new load stands where the old one did, so it sees the same memory."""
    layout, builder = load.function.module.layout, Builder.before(load, extract)
    offset = layout.offset(load.type, lane)
    either = (load.align or layout.align(load.type)) | offset
    address = builder.gep(I8, load.args[0], [const(I64, offset)])
    narrow = builder.load(extract.type, address, extract.name, align=either & -either)
    ctx.remark(load, f"only lane {lane} of {load.ref} is used, so only that is loaded", by=narrow)
    extract.replace_with(narrow)
    load.erase()
