"""Vectors of pointers, which clang makes when it copies neighbouring pointers.

The collector finds pointers by their type, and our vectors hold only integers. So `<2 x ptr>` is
read as a struct of pointers (types.py), and what is done to it is done to each lane in turn.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from compiler.analysis.heap import uses_collector
from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.ir.nodes import Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import (
    I64,
    PTR,
    ArrayType,
    IntType,
    StructType,
    Type,
    VectorType,
    vector_type,
)
from compiler.ir.values import FALSE, Constant, ConstInt, Value, const, const_member, zero

_STACK_ALIGN = 16


def lanes_of(r: OperandReader, vector: Value) -> list[Value]:
    indices = range(r.types.lane_count(vector.type))
    if isinstance(vector, Constant):
        return [const_member(vector, index) for index in indices]
    if isinstance(vector.type, VectorType):
        return [r.builder.extract_element(vector, const(I64, index), "lane") for index in indices]
    return [r.builder.extract_value(vector, [index], "lane") for index in indices]


def gather(r: OperandReader, lanes: Sequence[Value]) -> Value:
    lane_type = lanes[0].type
    if isinstance(lane_type, IntType):
        whole: Value = zero(vector_type(lane_type, len(lanes)))
    else:
        whole = zero(r.types.pointer_vector(len(lanes), r.start))
    for index, lane in enumerate(lanes):
        name = r.name if index == len(lanes) - 1 else "lanes"
        if isinstance(lane_type, IntType):
            whole = r.builder.insert_element(whole, lane, const(I64, index), name)
        else:
            whole = r.builder.insert_value(whole, lane, [index], name)
    return whole


def lane_by_lane(r: OperandReader, make: Callable[..., Value], *operands: Value) -> Value:
    """Apply an operation to each lane. A scalar operand is used for every lane."""
    counts = {r.types.lane_count(operand.type) for operand in operands} - {0}
    if len(counts) != 1:
        r.cursor.fail("these operands must be vectors with the same number of lanes", r.start)
    (count,) = counts
    columns = [lanes_of(r, operand) or [operand] * count for operand in operands]
    return gather(r, [make(*lanes) for lanes in zip(*columns, strict=True)])


def _is_lane(r: OperandReader, index: Value, number: int) -> Value:
    if not isinstance(index.type, IntType):
        r.cursor.fail(f"an index must be an integer, not {index.type}", r.start)
    if number > index.type.mask:
        return FALSE
    return r.builder.icmp("eq", index, const(index.type, number), "is.lane")


def extract_pointer(r: OperandReader, vector: Value, index: Value) -> Value:
    if isinstance(index, ConstInt) and index.value < r.types.lane_count(vector.type):
        return r.builder.extract_value(vector, [index.value], r.name)
    chosen: Value = zero(PTR)
    for number, lane in enumerate(lanes_of(r, vector)):
        chosen = r.builder.select(_is_lane(r, index, number), lane, chosen, r.name)
    return chosen


def insert_pointer(r: OperandReader, vector: Value, pointer: Value, index: Value) -> Value:
    if isinstance(index, ConstInt) and index.value < r.types.lane_count(vector.type):
        return r.builder.insert_value(vector, pointer, [index.value], r.name)
    lanes = enumerate(lanes_of(r, vector))
    return gather(r, [r.builder.select(_is_lane(r, index, n), pointer, old) for n, old in lanes])


def fit_stack_maps(module: Module, vectors: Collection[Type]) -> None:
    """Lower the alignment of slots that hold such vectors.

    A wide vector asks for more than a slot in a stack map can have, and no instruction of ours
    needs it.
    """

    @cache
    def holds_one(type_: Type) -> bool:
        if isinstance(type_, StructType):
            return type_ in vectors or any(map(holds_one, type_.fields))
        return isinstance(type_, ArrayType) and holds_one(type_.element)

    for function in module.definitions() if vectors and uses_collector(module) else ():
        for slot in function.instrs():
            if slot.op is Op.ALLOCA and holds_one(slot.element):
                slot.align = min(slot.align or module.layout.align(slot.element), _STACK_ALIGN)


def is_padded(r: OperandReader, type_: Type) -> bool:
    """Three lanes have the room of four, but an access must leave the fourth alone."""
    return r.types.pointer_lanes.get(type_, 1).bit_count() > 1


def _lane_address(r: OperandReader, address: Value, index: int) -> Value:
    return r.builder.gep(PTR, address, [const(I64, index)], "lane.at")


def load_lanes(r: OperandReader, type_: Type, address: Value) -> list[Instr]:
    indices = range(r.types.lane_count(type_))
    return [r.builder.load(PTR, _lane_address(r, address, index), "lane", 1) for index in indices]


def store_lanes(r: OperandReader, vector: Value, address: Value) -> list[Instr]:
    lanes = enumerate(lanes_of(r, vector))
    return [r.builder.store(lane, _lane_address(r, address, index), 1) for index, lane in lanes]
