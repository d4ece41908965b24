"""A made-up processor with 4-byte integers and 8-byte floats, random programs, and an emulator.

It shares no opcode or register name with RISC-V, so a general stage that assumes one goes wrong.
"""

import random

from compiler import Options
from compiler.backend.machine.description import Machine, RegisterClass, mask_of
from compiler.backend.machine.frequencies import order_blocks
from compiler.backend.machine.mir import CallSite, MFunction, Source
from compiler.driver.context import Context
from compiler.frontend.llvm_ir import read_module

NAMES = ("link", "stack", "frame", "spare", *(f"{kind}{n}" for kind in "id" for n in range(5)))
LINK, STACK, FRAME, SPARE, I0, I1, I2, I3, I4, D0, D1, D2, D3, D4 = range(len(NAMES))

_INTS, _FLOATS = (I1, I2, I0, I3, I4), (D1, D2, D0, D3, D4)
INT = RegisterClass("int", range(D0), _INTS, _INTS, 4, "get.i", "put.i", "copy.i")
FLOAT = RegisterClass("float", range(D0, D4 + 1), _FLOATS, _FLOATS, 8, "get.d", "put.d", "copy.d")
ARGUMENT = {INT: I0, FLOAT: D0}

# Each opcode's operand classes, result class and meaning.
OPERATIONS = {
    "mix.i": ((INT, INT), INT, lambda a, b: (3 * a + b + 1) % 65521),
    "mix.d": ((FLOAT, FLOAT), FLOAT, lambda a, b: (a * 1.5 + b + 0.25) % 1000),
    "scale": ((FLOAT, INT), FLOAT, lambda a, b: (a + b / 8) % 1000),
    "round": ((FLOAT,), INT, lambda a: int(a * 16)),
    "decrement": ((INT,), INT, lambda a: a - 1),
}
CONSTANTS = {"const.i": int, "const.d": float}

TOY = Machine(
    stages=None,  # only the general stages run on it
    register_names=NAMES,
    classes=(INT, FLOAT),
    zero=None,
    stack_pointer=STACK,
    frame_pointer=FRAME,
    return_address=LINK,
    scratch=SPARE,
    arguments=(I0, D0),
    caller_saved=mask_of((LINK, SPARE, I0, I1, I2, D0, D1, D2)),
    callee_saved=mask_of((I3, I4, D3, D4)),
    jump="goto",
    call="invoke",
    trap="halt",
    add_immediate="offset",
    branch_if_equal="if.zero",
    opposite_branch={"if.zero": "if.nonzero", "if.nonzero": "if.zero"},
    constant_ops=frozenset(CONSTANTS),
    pure_ops=frozenset({*CONSTANTS, *OPERATIONS}),
    memory_cycles=3,
    rematerialize_cycles=lambda _: 1,
    number_text=lambda constant: str(constant.imm),
)


class _Builder:
    def __init__(self, seed, options):
        ctx = Context(options)
        module, _ = read_module("define void @f() {\n  ret void\n}", ctx.limits, options.target)
        self.function = MFunction(module.functions["f"], 0, TOY, ctx)
        self.block = self.function.new_block("entry", Source())
        self.random = random.Random(seed)

    def emit(self, op, defs=(), uses=(), imm=0):
        self.block.instrs.append(self.function.instr(Source(), op, defs, uses, imm))
        return self.block.instrs[-1]

    def value(self, op, register_class, uses=(), imm=0):
        return self.emit(op, (self.function.new_register(register_class),), uses, imm).defs[0]

    def pick(self, values, register_class):
        return self.random.choice([v for v in values if self.function.classes[v] is register_class])

    def call(self, value):
        """The callee prints its argument, and returns it."""
        own = self.function.classes[value]
        self.emit(own.move, (ARGUMENT[own],), (value,))
        self.emit("invoke", (ARGUMENT[own],), (ARGUMENT[own],)).call = CallSite(TOY.caller_saved)
        return self.value(own.move, own, (ARGUMENT[own],))

    def statements(self, values, depth):
        """Replace some of `values` by new ones of the same class."""
        for _ in range(6):
            choice, at = self.random.random(), self.random.randrange(len(values))
            own = self.function.classes[values[at]]
            if choice < 0.2 and depth:
                self.loop(values, depth - 1)
            elif choice < 0.35:
                values[at] = self.call(values[at])
            elif choice < 0.45:
                values[at] = self.value("const.i" if own is INT else "const.d", own, imm=at)
            elif choice < 0.55:
                values[at] = self.pick(values, own)
            else:
                op = self.random.choice(("mix.i", "round") if own is INT else ("mix.d", "scale"))
                uses = tuple(self.pick(values, each) for each in OPERATIONS[op][0])
                values[at] = self.value(op, own, uses)

    def loop(self, values, depth):
        function, source = self.function, Source()
        first = [self.value("const.i", INT, imm=3), *values]
        header, done = function.new_block("loop", source), function.new_block("done", source)
        function.link(self.block, header, source)
        self.block = header
        carried = [function.new_register(function.classes[value]) for value in first]
        values[:] = carried[1:]
        self.statements(values, depth)
        last = [self.value("decrement", INT, (carried[0],)), *values]
        for result, *uses in zip(carried, first, last, strict=True):
            header.phis.append(function.instr(source, "phi", (result,), tuple(uses)))
        function.link(self.block, header, source, "if.nonzero", last[0])
        function.link(self.block, done, source)
        self.block = done


def program(seed, **options):
    """A function in SSA form with loops and calls, and more live values than registers."""
    builder = _Builder(seed, Options(**options))
    values = [builder.value(each.move, each, (ARGUMENT[each],)) for each in (INT, FLOAT)]
    for _ in range(6):
        values.append(builder.value("round", INT, (values[-1],)))
        values.append(builder.value("scale", FLOAT, (values[1], values[-1])))
    builder.loop(values, 1)
    builder.statements(values, 2)
    for value in values:
        builder.call(value)
    builder.emit("return")
    order_blocks(builder.function)
    return builder.function


def emulate(function):
    """What the function prints. Any use of a register or a slot of the wrong class fails."""
    state, printed = {I0: 7, D0: 2.5, STACK: 0}, []
    previous, block = None, function.blocks[0]
    while block:
        state |= {phi.defs[0]: state[phi.uses[block.preds.index(previous)]] for phi in block.phis}
        previous, block = block, _run_block(function, block, state, printed)
    return printed


def _run_block(function, block, state, printed):
    for instr in block.instrs:
        op, values = instr.op, [state[use] for use in instr.uses]
        classes = [function.classes[register] for register in instr.uses + instr.defs]
        if op in ("goto", "return") or op == ("if.nonzero" if any(values) else "if.zero"):
            return instr.target
        if op in OPERATIONS:
            operands, result, meaning = OPERATIONS[op]
            assert classes == [*operands, result]
            state[instr.defs[0]] = meaning(*values)
        elif op in CONSTANTS:
            assert classes == [INT if op == "const.i" else FLOAT]
            state[instr.defs[0]] = CONSTANTS[op](instr.imm)
        elif op == "invoke":
            printed += values
            for register in (I0, I1, I2, D0, D1, D2):
                state.pop(register, None)
            state[instr.defs[0]] = values[0]
        elif instr.slot:
            own = classes[1]
            assert (op, instr.slot.size) == (own.load if instr.defs else own.store, own.size)
            if instr.defs:
                state[instr.defs[0]] = state[instr.slot]
            else:
                state[instr.slot] = values[1]
        elif not instr.target:
            assert [each.move for each in classes] == [op, op]
            state[instr.defs[0]] = values[0]
    raise AssertionError(f"{block.name} has no exit")
