"""Calls of the program's functions and of the built-ins.

A struct or array is passed as the address of a copy that the callee owns, and returned through an
`sret` address that nothing else can reach during the call.
"""

from compiler.frontend.rx import tree, types
from compiler.frontend.rx.lowering import derived, heap, vectors
from compiler.frontend.rx.lowering.arithmetic import is_signed
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, i32
from compiler.frontend.rx.lowering.unit import is_aggregate, is_scalar, is_void
from compiler.frontend.rx.tree import Builtin, Expr
from compiler.ir.ops import Op
from compiler.ir.types import I32, I64, PTR, VOID
from compiler.ir.values import Global, Value

_SYMBOLS = {"print": "rx.str.print", "println": "rx.str.println", "syscall": "rx.syscall"}


def _call(e: Emitter, call: tree.Call | tree.MethodCall, destination: Value | None) -> Value | None:
    args = [call.receiver, *call.args] if isinstance(call, tree.MethodCall) else call.args
    target = call.target
    if isinstance(target, Builtin):
        return _method(e, target, args, destination) if target.owner else _function(e, target, args)
    assert target
    values = [destination] if destination and is_aggregate(call.type) else []
    for arg in args:
        if is_void(arg.type):
            e.discard(arg)
        else:
            values.append(e.operand(arg))
    result = e.b.call(e.unit.functions[target], values)
    return result if is_scalar(call.type) else None


def _function(e: Emitter, function: Builtin, args: list[Expr]) -> Value | None:
    name = function.name
    if name == "getString":
        return heap.new_string(e, "read_line")
    if name == "symbol_address":
        return _symbol_address(e, args[0])
    values = [e.value(arg) for arg in args]
    if name.startswith("load"):
        return e.load(function.result, e.b.cast(Op.INTTOPTR, values[0], PTR))
    if name.startswith("store"):
        e.store(values[1], e.b.cast(Op.INTTOPTR, values[0], PTR))
        return None
    result = VOID if is_void(function.result) else e.unit.ir_type(function.result)
    value = e.call_runtime(_SYMBOLS.get(name, name), result, *values)
    return None if result is VOID else value


def _symbol_address(e: Emitter, name: Expr) -> Value:
    assert isinstance(name, tree.StrLiteral), "`symbol_address` takes a literal"
    module = e.unit.module
    symbol = module.functions.get(name.value) or module.globals.get(name.value)
    symbol = symbol or module.add_global(Global(name.value, I64, None, internal=False))
    return e.b.cast(Op.PTRTOINT, symbol, I64)


def _referent(e: Emitter, reference: Expr) -> Value:
    """The scalar that a receiver refers to, without a temporary for `7.to_string()`."""
    if isinstance(reference, tree.Borrow):
        return e.value(reference.operand)
    assert isinstance(reference.type, types.Ref)
    return e.load(reference.type.inner, e.value(reference))


def _method(e: Emitter, method: Builtin, args: list[Expr], result: Value | None) -> Value | None:
    owner, name = method.owner, method.name
    if name == "clone":
        # The call's own type is final, where `owner` may still hold a literal's variable.
        assert isinstance(args[0].type, types.Ref)
        return derived.clone(e, args[0].type.inner, e.value(args[0]), result)
    if name == "len" and isinstance(owner, types.Array | types.Lanes):
        e.discard(args[0])
        return i32(owner.length)
    match owner:
        case types.Lanes():
            return vectors.call(e, method, args, result)
        case types.Vec():
            return _of_vec(e, name, owner, args, result)
        case types.Box():
            content = e.operand(args[0])
            box = heap.new_box(e, owner)
            e.put(owner.inner, content, box)
            return box
        case types.Int() | types.IntVar():
            number = _referent(e, args[0])
            assert isinstance(args[0].type, types.Ref)
            wide = e.resize(number, I64, is_signed(args[0].type.inner))
            return heap.new_string(e, "from_int", wide)
    return _of_text(e, method, args)


def _of_text(e: Emitter, method: Builtin, args: list[Expr]) -> Value | None:
    if method.name == "from":
        return heap.new_string(e, "from", e.value(args[0]))
    if method.name == "append":
        address, text = e.value(args[0]), e.value(args[1])
        heap.append(e, e.b.load(PTR, address), text)
        return None
    is_string = method.owner is types.STRING
    text = heap.text_of(e, _referent(e, args[0])) if is_string else e.value(args[0])
    return e.b.load(I32, text, "length") if method.name == "len" else text


def _of_vec(
    e: Emitter, name: str, vec: types.Vec, args: list[Expr], result: Value | None
) -> Value | None:
    if name == "new":
        return heap.new_vec(e, vec)
    if name in ("len", "is_empty"):
        length = heap.length_of(e, _referent(e, args[0]))
        return length if name == "len" else e.b.icmp("eq", length, i32(0))
    address, operand = e.value(args[0]), e.operand(args[1])
    handle = e.load(vec, address)
    if name == "remove":
        return heap.remove(e, vec.inner, handle, operand, result)
    heap.push(e, vec.inner, handle, operand)
    return None


RULES: Rules = {tree.Call: _call, tree.MethodCall: _call}
