"""What the passes handle but the RISC-V back end does not yet, and so goes to LLVM's pipeline."""

from compiler.frontend.llvm_ir.tokens import outside_the_subset
from compiler.ir.nodes import Module
from compiler.ir.types import ArrayType, StructType, Type
from compiler.ir.typing_rules import is_float, lane_type
from compiler.support.diagnostics import START


def refuse_what_the_back_end_lacks(module: Module) -> None:
    for variable in module.globals.values():
        _refuse_floats(variable.value_type)
    for function in module.definitions():
        for value in (*function.params, *(a for i in function.instrs() for a in (i, *i.args))):
            _refuse_floats(value.type)


def _refuse_floats(type_: Type) -> None:
    if is_float(type_):
        raise outside_the_subset(f"the floating-point type `{lane_type(type_)}`", START)
    if isinstance(type_, ArrayType):
        _refuse_floats(type_.element)
    for field in set(type_.fields) if isinstance(type_, StructType) else ():
        _refuse_floats(field)
