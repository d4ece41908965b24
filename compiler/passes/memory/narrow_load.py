"""Load narrowing: load one lane instead of a whole vector, when only that lane is used.

Before:
    %all = load <4 x i32>, ptr @lanes
    %third = extractelement <4 x i32> %all, i32 2

After:
    %v5 = getelementptr i8, ptr @lanes, i64 8
    %third.6 = load i32, ptr %v5, align 8
"""

from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, FLOAT, I8, I16, I32, I64, VectorType
from compiler.ir.values import ConstInt, const


def run(function: Function, ctx: Context) -> None:
    for extract in [instr for instr in function.instrs() if instr.op is Op.EXTRACTELEMENT]:
        load, index = extract.args
        if not (isinstance(load, Instr) and load.op is Op.LOAD and isinstance(index, ConstInt)):
            continue
        assert isinstance(load.type, VectorType)
        if extract.type not in (I8, I16, I32, I64, FLOAT, DOUBLE):  # the others have no address
            continue
        if index.value >= load.type.count:  # the new load would lie outside the vector
            continue
        if len(load.users) > 1 or load.volatile:  # the whole vector must be loaded anyway
            continue
        _narrow(load, extract, index.value, ctx)


def _narrow(load: Instr, extract: Instr, lane: int, ctx: Context) -> None:
    """The new load stands where the old one did, so it sees the same memory."""
    layout, builder = load.function.module.layout, Builder.before(load, extract)
    offset = layout.offset(load.type, lane)
    # The lowest bit set in the vector's alignment or in the offset is the lane's alignment.
    either = (load.align or layout.align(load.type)) | offset
    address = builder.gep(I8, load.args[0], [const(I64, offset)])
    narrow = builder.load(extract.type, address, extract.name, align=either & -either)
    ctx.remark(load, f"only lane {lane} of {load.ref} is used, so only that is loaded", by=narrow)
    extract.replace_with(narrow)
    load.erase()
