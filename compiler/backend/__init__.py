"""Our own back end: from legalised IR to machine code. pipeline.py orders its stages.

machine/ and regalloc/ serve every target. What they know of one, and the stages that differ from
target to target, come from the `Machine` that the target's record names.
"""

from collections.abc import Callable
from pkgutil import resolve_name

from compiler.analysis.heap import Collecting
from compiler.backend.machine.description import Machine
from compiler.backend.machine.mir import MFunction, MInstr
from compiler.backend.machine.stackmaps import map_stack
from compiler.backend.regalloc import allocate_registers
from compiler.backend.regalloc.checker import Checker
from compiler.backend.regalloc.spill_cleanup import clean_spills
from compiler.driver.context import Context
from compiler.ir.nodes import Module
from compiler.link.objects import ObjectCode, Safepoint
from compiler.targets import TARGETS
from compiler.trace.recorder import Snapshot


def combine(function: MFunction) -> None:
    function.machine.stages.combine(function)


def build_frame(function: MFunction) -> None:
    function.machine.stages.build_frame(function)


def tidy(function: MFunction) -> None:
    function.machine.stages.tidy(function)


class BackEnd:
    """One module's machine code, and the stages that need more than the function they work on."""

    code: ObjectCode  # made by `assemble`

    def __init__(self, module: Module, ctx: Context) -> None:
        self.module, self.ctx = module, ctx
        description = TARGETS[ctx.options.target].machine
        assert description, "LLVM generates this target's code"
        self.machine: Machine = resolve_name(description)
        self.functions: list[MFunction] = []
        self._checkers: list[Checker] = []
        self._to_check: list[Checker] = []  # those whose allocation the last stage changed
        self._safepoints: dict[MInstr, Safepoint] = {}
        self._directives: str | None = None

    def for_each_function(self, transform: Callable[[MFunction], None]) -> None:
        for function in self.functions:
            transform(function)

    def select_instructions(self) -> None:
        self._collecting = Collecting(self.module)
        for number, function in enumerate(self.module.definitions()):
            selected = MFunction(function, number, self.machine, self.ctx)
            self.machine.stages.select_instructions(function, selected, self._collecting)
            self.functions.append(selected)

    def allocate_registers(self) -> None:
        if self.ctx.options.verify:
            self._to_check = self._checkers = [Checker(function) for function in self.functions]
        allocate_registers(self.functions, self.ctx)

    def clean_spills(self) -> None:
        self._to_check = [checker for checker in self._checkers if checker.function.spill_slots]
        self.for_each_function(clean_spills)

    def map_stacks(self) -> None:
        for function in self.functions if self._collecting else ():
            self._safepoints |= map_stack(function, self.module.layout)

    def assemble(self) -> None:
        self.code, self._directives = self.machine.stages.assemble(
            self.functions, self.module, self._safepoints, self.ctx
        )

    def snapshot(self) -> Snapshot:
        list_function = self.machine.stages.list_function
        if self._directives is None:
            return Snapshot("machine", "", (list_function(f, False) for f in self.functions))
        return Snapshot("asm", self._directives, [list_function(f, True) for f in self.functions])

    def verify(self) -> None:
        for checker in self._to_check:
            checker.check()
        self._to_check = []
