"""Inline assembly. Only an empty template is accepted: compilers use it to stop optimisations."""

from collections.abc import Sequence

from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.ir.builder import Builder
from compiler.ir.types import PTR, VOID, StructType, Type
from compiler.ir.values import Global, Value, zero

ASSEMBLY_REFUSED = "assembly is not accepted in IR: it could read files as it is assembled"


def read_constraints(cursor: Cursor) -> list[str]:
    """Reads `asm sideeffect "", "=r,0,~{memory}"`. Leaves out clobbers, which have no operand."""
    at = cursor.position
    cursor.expect("asm")
    while cursor.peek() in ("sideeffect", "alignstack", "inteldialect", "unwind"):
        cursor.take()
    if cursor.take() != '""':
        cursor.fail(f"inline {ASSEMBLY_REFUSED}", at)
    cursor.expect(",")
    if not cursor.peek().startswith('"'):
        cursor.expected("the constraints, in quotes")
    return [each for each in cursor.take()[1:-1].split(",") if each and each[0] != "~"]


def optimisation_barrier(
    reader: OperandReader, constraints: list[str], result: Type, args: list[Value]
) -> Value:
    """The operands escape, and each output equals its tied input, which passes cannot see."""
    builder = reader.builder
    outputs = [each for each in constraints if each.startswith("=")]
    returned = [index for index, each in enumerate(outputs) if "*" not in each]
    stored = [index for index, each in enumerate(outputs) if "*" in each]
    inputs = constraints[len(outputs) :]
    several = result if isinstance(result, StructType) and len(returned) > 1 else None
    types = several.fields if several else () if result is VOID else (result,)
    # The operands are the addresses of the stored outputs, then the inputs.
    addresses = args[: len(stored)]
    fits = len(args) == len(stored) + len(inputs) and len(types) == len(returned)
    if not fits or any(address.type is not PTR for address in addresses):
        reader.cursor.fail("these constraints do not fit the operands and the result", reader.start)

    sinks = [_escape(builder, arg) for arg in args]
    barrier = builder.intrinsic("sideeffect", VOID, [])
    tied: dict[int | None, Global] = {
        _tied_output(constraint, outputs): sink
        for constraint, sink in zip(inputs, sinks[len(stored) :], strict=True)
    }
    for index, address in zip(stored, addresses, strict=True):
        if index in tied:
            builder.store(_read_back(builder, tied[index], "output"), address, align=1)
    values = [
        _read_back(builder, tied[index], reader.name) if index in tied else zero(type_)
        for index, type_ in zip(returned, types, strict=True)
    ]
    if any(value.type is not type_ for value, type_ in zip(values, types, strict=True)):
        reader.cursor.unsupported("an output that is tied to another type", reader.start)
    if several:
        return _gather(builder, several, values, reader.name)
    return values[0] if values else barrier


def _tied_output(constraint: str, outputs: list[str]) -> int | None:
    """An input shares an output's place by naming its number, or the same register."""
    first_choice = constraint.partition("|")[0]
    for index, output in enumerate(outputs):
        same_register = first_choice.startswith("{") and output.endswith(first_choice)
        if first_choice == str(index) or same_register:
            return index
    return None


def _escape(builder: Builder, value: Value) -> Global:
    module = builder.block.function.module
    sink = module.add_global(Global(module.unused_name("barrier"), value.type, zero(value.type)))
    builder.store(value, sink).volatile = True
    return sink


def _read_back(builder: Builder, sink: Global, name: str) -> Value:
    load = builder.load(sink.value_type, sink, name)
    load.volatile = True
    return load


def _gather(builder: Builder, type_: StructType, fields: Sequence[Value], name: str) -> Value:
    whole: Value = zero(type_)
    for index, field in enumerate(fields):
        whole = builder.insert_value(whole, field, [index], name)
    return whole
