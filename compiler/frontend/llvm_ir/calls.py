"""Reads a call. The callee is written first but resolved last, once the call's type is known."""

from compiler.frontend.llvm_ir.assembly import optimisation_barrier, read_constraints
from compiler.frontend.llvm_ir.attributes import read_param_attrs, read_prefix
from compiler.frontend.llvm_ir.constants import skip_flags
from compiler.frontend.llvm_ir.intrinsics import HINTS, call_intrinsic
from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.frontend.llvm_ir.tokens import Cursor, bare_name
from compiler.frontend.llvm_ir.vocabulary import ACTIVE_BUNDLES
from compiler.ir.nodes import PLAIN, Function, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import PTR, VOID, FunctionType, function_type
from compiler.ir.typing_rules import is_float
from compiler.ir.values import Value, zero
from compiler.support.diagnostics import Diagnostic

# In these calling conventions `tail` is a guarantee too. 10 and 11 are Haskell's and Erlang's.
_TAIL_CONVENTIONS = {"tailcc", "swifttailcc", "ghccc", "cc10", "cc11"}


def read_call(reader: OperandReader) -> Value | None:
    cursor, types = reader.cursor, reader.types
    words, result_attrs = read_prefix(cursor, types)
    written = types.read()
    if isinstance(types.pointee, FunctionType) and types.pointee.variadic:
        written = types.pointee  # `i32 (i8*, ...)* @printf`, before LLVM 3.7
    result = written.result if isinstance(written, FunctionType) else written
    at, token = cursor.position, cursor.peek()
    symbol = bare_name(token[1:]) if token.startswith("@") else ""
    if token == "asm":
        constraints = read_constraints(cursor)
        return optimisation_barrier(reader, constraints, result, _arguments(reader)[0])
    _skip_callee(cursor)
    if symbol.startswith(HINTS):
        cursor.skip_group()
        _skip_suffix(reader)
        return None if result is VOID else zero(result)
    args, arg_attrs = _arguments(reader)
    if symbol.startswith("llvm."):
        return call_intrinsic(reader, at, symbol, result, args)
    attrs = [result_attrs, *arg_attrs]
    if not isinstance(written, FunctionType):
        written = function_type(result, (arg.type for arg in args))
    end, cursor.position = cursor.position, at
    target = reader.outer.symbols.read(written) if symbol else reader.operand(PTR)
    cursor.position = end
    if isinstance(target, Function) and not _lacks_prototype(reader, target, written):
        if _fits(target.signature, written, args):
            written = target.signature
            _take_declared_attrs(reader, attrs, args, target)
        elif symbol:
            message = f"{target.ref} is `{target.signature}`, but is called as `{written}`"
            cursor.notices.append(Diagnostic(message, cursor.span(at), "warning"))
    call = reader.builder.call_pointer(target, written, args, attrs, reader.name)
    if reader.marker == "musttail" or (reader.marker == "tail" and words & _TAIL_CONVENTIONS):
        reader.outer.tail_calls.append(call)
    return call


def _arguments(reader: OperandReader) -> tuple[list[Value], list[ParamAttrs]]:
    args, attrs = [], []
    reader.cursor.expect("(")
    for _ in reader.cursor.items(")"):
        if reader.cursor.peek() == "..." and reader.marker == "musttail":
            reader.cursor.unsupported("a `musttail` call that passes `...` on")
        type_ = reader.types.sized()
        attrs.append(read_param_attrs(reader.cursor, reader.types))
        args.append(reader.operand(type_))
    _skip_suffix(reader)
    return args, attrs


def _lacks_prototype(reader: OperandReader, callee: Function, written: FunctionType) -> bool:
    """C's `double j0();` is declared with `(...)`, but wants its floats where named ones go."""
    if callee.params or written.variadic or not callee.signature.variadic:
        return False
    is_variadic = "printf" in callee.name or reader.outer.annotations.defines(callee.ref)
    return not is_variadic and any(map(is_float, written.params))


def _fits(declared: FunctionType, written: FunctionType, args: list[Value]) -> bool:
    """Whether the call matches the callee. A call of `@printf` often omits the function type."""
    fixed = args[: len(declared.params)] if declared.variadic else args
    return declared.result is written.result and declared.params == tuple(a.type for a in fixed)


def _take_declared_attrs(
    reader: OperandReader, attrs: list[ParamAttrs], args: list[Value], callee: Function
) -> None:
    """Where a call and its callee disagree, the callee says how each argument is passed."""
    for index, declared in enumerate([callee.result_attrs, *(p.attrs for p in callee.params)]):
        own = attrs[index]
        is_lone = own.byval and not declared.byval and args[index - 1].type is PTR
        if is_lone and reader.outer.annotations.defines(callee.ref):
            args[index - 1], attrs[index] = _copy(reader, args[index - 1], own), PLAIN
        if declared != PLAIN:
            attrs[index] = declared


def _copy(reader: OperandReader, address: Value, attrs: ParamAttrs) -> Value:
    """The copy that `byval` promises, for a callee that expects a plain pointer."""
    assert attrs.byval
    slot = reader.slot(attrs.byval, "copy", attrs.align)
    reader.builder.memcpy(slot, address, reader.types.layout.size(attrs.byval))
    return slot


def _skip_callee(cursor: Cursor) -> None:
    at, token = cursor.position, cursor.take()
    if token in Op.BY_NAME:
        skip_flags(cursor)
        cursor.skip_group()
    elif token[0] not in "%@" and token not in ("null", "undef", "poison"):
        cursor.position = at
        cursor.expected("a function, such as `@main`")


def _skip_suffix(reader: OperandReader) -> None:
    cursor = reader.cursor
    reader.outer.annotations.function_attrs()
    if cursor.peek() == "[":  # operand bundles
        start = cursor.position
        cursor.skip_group()
        for at in range(start, cursor.position):
            if cursor.tokens[at] in ACTIVE_BUNDLES:
                cursor.unsupported(f"the operand bundle `{cursor.tokens[at]}`", at)
