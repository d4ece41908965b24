"""One walk over a function that replaces some instructions by sequences of others."""

from compiler.analysis.cfg import block_order
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import PTR, Type
from compiler.ir.values import Value
from compiler.lower.legalize.emitter import Emitter
from compiler.lower.legalize.words import Words


def types_in(function: Function) -> set[Type]:
    """The types of all values in a function, constants included."""
    instrs = function.instrs()
    types = {arg.type for instr in instrs for arg in instr.args}
    types.update([instr.type for instr in instrs], function.signature.params)
    return types | {function.signature.result}


def operands_of(instr: Instr) -> list[Value]:
    """Its arguments, without the function that a call names."""
    return instr.args[1:] if instr.op is Op.CALL else instr.args


def drop_unused_intrinsics(module: Module) -> None:
    used = {arg for f in module.definitions() for instr in f.instrs() for arg in instr.args[:1]}
    for function in list(module.functions.values()):
        if function.intrinsic and function not in used:
            del module.functions[function.name]


class Rewriter:
    """Visits definitions before their uses, phis aside, and rebuilds each block as it goes."""

    def __init__(self, function: Function, ctx: Context) -> None:
        self.function = function
        self.ctx = ctx
        self.layout = function.module.layout
        self.emit = Emitter(function, ctx.target.word_bits)
        self.builder, self.word_bits = self.emit.builder, self.emit.word_bits
        self._slots: list[Instr] = []

    def rewrite(self, instr: Instr) -> bool:
        """Emit what takes the place of `instr`, or goes before it. True: it is to be deleted."""
        raise NotImplementedError

    def start(self) -> None:
        """Emit what the entry block begins with."""

    def finish(self) -> None:
        """Complete the phis, now that every value has been visited."""

    def run(self) -> None:
        function, order = self.function, block_order(self.function)
        reachable = set(order)
        # The walk skips unreachable blocks, which would keep their illegal types.
        function.remove_blocks([block for block in function.blocks if block not in reachable])
        replaced = []
        for block in order:
            instrs, block.instrs = block.instrs, []
            self.emit.enter(block)
            if block is function.entry:
                self.start()
            for instr in instrs:
                self.builder.derive_from(instr)
                if self.rewrite(instr):
                    replaced.append(instr)
                else:
                    block.instrs.append(instr)
        self.finish()
        function.entry.instrs[:0] = self._slots
        old_operands = {arg for instr in replaced for arg in instr.args}
        for instr in replaced:
            instr.unlink()
        self._delete_dead([instr for block in order for instr in block.instrs], old_operands)

    def operands(self, instr: Instr) -> Words:
        return [self.emit.word(arg) for arg in operands_of(instr)]

    def replace(self, instr: Instr, value: Value) -> None:
        self.name_after(instr, value)
        instr.replace_uses(value)

    def name_after(self, instr: Instr, value: Value, suffix: str = "") -> None:
        """Let a new value carry the names of the instruction that it was made for."""
        # The builder gives one tuple of origins to all that it makes for one instruction.
        if isinstance(value, Instr) and value.origins is self.builder.origins:
            value.variable = instr.variable
            if suffix:
                self.emit.name(value, instr.name + suffix)
            else:
                value.name, value.ref = instr.name, instr.ref

    def slot(self, type_: Type, name: str) -> Instr:
        """Stack space, in the entry block so that a loop does not allocate it again."""
        slot = Instr(self.function.entry, Op.ALLOCA, PTR, [], name)
        slot.element, slot.span, slot.origins = type_, self.builder.span, self.builder.origins
        self._slots.append(slot)
        return slot

    def _delete_dead(self, instrs: list[Instr], old_operands: set[Value]) -> None:
        """Delete new instructions that ended up unused, and those that only a replaced one used.

        Other dead code stays: removing it is the optimiser's work, and is shown there.
        """
        touched: dict[Block, None] = {}
        for instr in reversed(instrs):
            may_delete = instr.id >= self.emit.first_id or instr in old_operands
            if may_delete and not instr.users and not instr.has_effect:
                instr.unlink()
                touched[instr.block] = None
        for block in touched:
            block.instrs = [instr for instr in block.instrs if not instr.erased]
