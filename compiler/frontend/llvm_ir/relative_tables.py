"""Tables of relative offsets, which clang makes of a `switch` that chooses among strings.

Each entry is `trunc (sub (ptrtoint @string, ptrtoint @table))`, and `llvm.load.relative` turns
one back into an address. Our constants cannot say that, so the table gets the addresses themselves.
"""

from compiler.frontend.llvm_ir.constants import ConstantReader, Expression
from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.frontend.llvm_ir.tokens import Cursor
from compiler.ir.ops import Op
from compiler.ir.types import I32, PTR, ArrayType, IntType, array_type
from compiler.ir.values import Constant, Global, Value, const, const_aggregate


def starts_relative_table(cursor: Cursor, variable: Global) -> bool:
    type_ = variable.value_type
    if not isinstance(type_, ArrayType) or type_.element is not I32 or cursor.peek(2) != "trunc":
        return False
    # Distances between labels look the same, but are plain numbers here.
    return "blockaddress" not in cursor.tokens[cursor.position : cursor.position + 16]


def read_relative_table(constants: ConstantReader, table: Global) -> None:
    constants.cursor.expect("[")
    targets = [_target(constants, table) for _ in constants.cursor.items("]")]
    table.value_type, table.align = array_type(PTR, len(targets)), 0
    table.init = const_aggregate(table.value_type, targets)


def _target(constants: ConstantReader, table: Global) -> Constant:
    at = constants.cursor.position
    match constants.typed():
        case Expression(
            args=[Expression(op=Op.SUB, args=[Expression(args=[target]), Expression(args=[start])])]
        ) if start is table and target.type is PTR and not isinstance(target, Expression):
            return target
    constants.cursor.unsupported("arithmetic on an address inside a constant", at)


def load_relative(reader: OperandReader, table: Value, offset: Value) -> Value:
    if not _holds_addresses(table) or not isinstance(offset.type, IntType):
        reader.cursor.unsupported("`@llvm.load.relative` on any table but clang's", reader.start)
    builder = reader.builder
    index = builder.binary(Op.LSHR, offset, const(offset.type, 2), "entry")  # each was 4 bytes
    return builder.load(PTR, builder.gep(PTR, table, [index], "entry.at"), reader.name)


def _holds_addresses(table: Value) -> bool:
    """A function pasted alone may come without its table."""
    if not isinstance(table, Global):
        return False
    type_ = table.value_type
    return table.init is None or (isinstance(type_, ArrayType) and type_.element is PTR)
