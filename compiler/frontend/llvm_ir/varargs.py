"""Reads `va_arg` and the `llvm.va_*` intrinsics. Only `llvm.va_start` is left for the back end.

A `va_list` is one pointer on RISC-V, and a struct on x86-64. Clang has mostly written out how to
read it, so a module that uses one is bound to that kind: `Layout.va_list` records which.
"""

from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, I8, I32, I64, PTR, VOID, int_type
from compiler.ir.values import Value, const
from compiler.targets.target import VaList

_LIST_WORDS = {"pointer": 1, "struct": 3}


def read_va_arg(r: OperandReader) -> Value:
    list_ = r.typed()
    r.cursor.expect(",")
    type_ = r.types.sized()
    if _kind(r) != "pointer" or type_ not in (I32, I64, PTR, DOUBLE):
        r.cursor.unsupported(f"`va_arg` of `{type_}` from this `va_list`", r.start)
    slot = r.builder.load(PTR, list_, "argument.at")
    layout = r.types.layout
    word, size = int_type(8 * layout.pointer_bytes), max(layout.size(type_), layout.pointer_bytes)
    if size > layout.pointer_bytes:  # two words start at an even one
        odd = r.builder.cast(Op.PTRTOINT, slot, word)
        padding = r.builder.binary(Op.AND, odd, const(word, layout.pointer_bytes))
        slot = r.builder.gep(I8, slot, [padding], "argument.aligned")
    r.builder.store(r.builder.gep(I8, slot, [const(word, size)], "argument.next"), list_)
    return r.builder.load(type_, slot, r.name)


def call_va_intrinsic(r: OperandReader, at: int, symbol: str, args: list[Value]) -> Value:
    copies = symbol.startswith("llvm.va_copy")
    if [arg.type for arg in args] != [PTR] * (1 + copies):
        r.cursor.fail(f"these are not the types of `@{symbol}`", at)
    size = _LIST_WORDS[_kind(r)] * r.types.layout.pointer_bytes
    if copies:
        return r.builder.memcpy(args[0], args[1], size)
    if not r.builder.block.function.signature.variadic:
        r.cursor.fail("`@llvm.va_start` needs a function whose parameters end in `...`", at)
    return r.builder.intrinsic("va_start", VOID, args)


def _kind(r: OperandReader) -> VaList:
    if not r.outer.va_list_fits:
        r.cursor.unsupported("another platform's `va_list`", r.start)
    return r.types.layout.va_list
