"""A plugin whose pass is wrong for odd negative numbers."""

from compiler import Builder, ConstInt, Op, const, register_pass


@register_pass("shifts", after="mem2reg")
def run(function, ctx):
    """Turns division by two into a shift."""
    for instr in function.instrs():
        if instr.op is Op.SDIV and isinstance(instr.args[1], ConstInt) and instr.args[1].value == 2:
            shift = Builder.before(instr).binary(Op.ASHR, instr.args[0], const(instr.type, 1))
            instr.replace_with(shift)
