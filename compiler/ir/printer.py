"""Prints the IR as text that LLVM accepts, and as the rows that the trace keeps."""

from collections.abc import Callable

from compiler.ir import startup
from compiler.ir.nodes import PLAIN, Block, Function, Instr, Local, Module, ParamAttrs
from compiler.ir.ops import FLOAT_BINARY, FLOAT_CASTS, Op
from compiler.ir.types import VOID, FunctionType
from compiler.ir.values import Global, Symbol, Value
from compiler.trace.rows import BlockRows, Edge, Listing, Row, module_text


def _typed(value: Value) -> str:
    return f"{value.type.text} {value.ref}"


def _listed(instr: Instr) -> str:
    return ", ".join([f"{value.type.text} {value.ref}" for value in instr.args])


def _attrs(attrs: ParamAttrs) -> str:
    """The attributes, with a space before each."""
    if attrs == PLAIN:
        return ""
    text = f" {attrs.extend}" if attrs.extend else ""
    if attrs.byval:
        text += f" byval({attrs.byval.text})"
    if attrs.sret:
        text += f" sret({attrs.sret.text})"
    return f"{text} align {attrs.align}" if attrs.align else text


def _align(alignment: int) -> str:
    return f", align {alignment}" if alignment else ""


def _volatile(instr: Instr) -> str:
    return "volatile " if instr.volatile else ""


def _binary(instr: Instr) -> str:
    left, right = instr.args
    return f"{left.type.text} {left.ref}, {right.ref}"


def _cast(instr: Instr) -> str:
    return f"{_listed(instr)} to {instr.type.text}"


def _alloca(instr: Instr) -> str:
    count = f", {_listed(instr)}" if instr.args else ""
    return f"{instr.element.text}{count}{_align(instr.align)}"


def _call(instr: Instr) -> str:
    signature = instr.element
    assert isinstance(signature, FunctionType)
    listed = zip(instr.args[1:], instr.attrs[1:], strict=True)
    args = ", ".join([f"{arg.type.text}{_attrs(attrs)} {arg.ref}" for arg, attrs in listed])
    type_ = signature if signature.variadic else signature.result
    return f"{_attrs(instr.attrs[0])} {type_.text} {instr.args[0].ref}({args})".lstrip()


def _phi(instr: Instr) -> str:
    edges = instr.block.preds
    entries = [
        f"[ {value.ref}, {pred.ref} ]"
        for value, pred in zip(instr.args, instr.blocks, strict=True)
        for _ in range(edges.get(pred, 1))
    ]
    return f"{instr.type.text} {', '.join(entries)}"


def _with_path(instr: Instr) -> str:
    return f"{_listed(instr)}, {', '.join(map(str, instr.indices))}"


def _shuffle(instr: Instr) -> str:
    lanes = ", ".join([f"i32 {index}" for index in instr.indices])
    mask = f"<{lanes}>" if any(instr.indices) else "zeroinitializer"
    return f"{_listed(instr)}, <{len(instr.indices)} x i32> {mask}"


def _branch(instr: Instr) -> str:
    if not instr.args:
        return f"label {instr.blocks[0].ref}"
    return f"{_listed(instr)}, label {instr.blocks[0].ref}, label {instr.blocks[1].ref}"


def _switch(instr: Instr) -> str:
    pairs = zip(instr.args, instr.blocks, strict=True)
    default, *cases = [f"{_typed(value)}, label {block.ref}" for value, block in pairs]
    return f"{default} [ {'  '.join(cases)} ]"


_OPERANDS: dict[Op, Callable[[Instr], str]] = {
    **{op: _binary for op in Op.BY_NAME.values() if op.is_binary or op in FLOAT_BINARY},
    **{op: _cast for op in Op.BY_NAME.values() if op.is_cast or op in FLOAT_CASTS},
    Op.ICMP: lambda i: f"{i.predicate} {_binary(i)}",
    Op.FCMP: lambda i: f"{i.predicate} {_binary(i)}",
    Op.FNEG: _listed,
    Op.SELECT: _listed,
    Op.ALLOCA: _alloca,
    Op.LOAD: lambda i: f"{_volatile(i)}{i.type.text}, {_listed(i)}{_align(i.align)}",
    Op.STORE: lambda i: f"{_volatile(i)}{_listed(i)}{_align(i.align)}",
    Op.GEP: lambda i: f"{i.element.text}, {_listed(i)}",
    Op.CALL: _call,
    Op.PHI: _phi,
    Op.EXTRACTVALUE: _with_path,
    Op.INSERTVALUE: _with_path,
    Op.EXTRACTELEMENT: _listed,
    Op.INSERTELEMENT: _listed,
    Op.SHUFFLEVECTOR: _shuffle,
    Op.BR: _branch,
    Op.SWITCH: _switch,
    Op.RET: lambda i: _listed(i) or "void",
}


def print_instr(instr: Instr) -> str:
    op = instr.op
    if op is Op.UNREACHABLE:
        return op.name
    text = f"{op.name} {_OPERANDS[op](instr)}"
    if instr.fact:
        text += instr.fact.text
    return text if instr.type is VOID else f"{instr.ref} = {text}"


def _linkage(symbol: Symbol, defined: bool) -> str:
    """With a space after it, if there is any."""
    if symbol.name in startup.LISTS:
        return "appending "
    if symbol.weak:
        return "weak " if defined else "extern_weak "
    return "internal " if defined and symbol.internal else ""


def print_header(function: Function) -> str:
    """`define i32 @f(i32 %x)` or `declare i32 @f(i32)`, with the attributes."""
    defined = bool(function.blocks)
    params = [
        f"{param.type.text}{_attrs(param.attrs)}{f' {param.ref}' if defined else ''}"
        for param in function.params
    ] + ["..."] * function.signature.variadic
    keyword = f"{'define' if defined else 'declare'} {_linkage(function, defined)}".rstrip()
    result = f"{_attrs(function.result_attrs)} {function.signature.result.text}"
    attrs = "".join(f" {attr}" for attr in sorted(function.attrs))
    if function.align:
        attrs += f" align {function.align}"
    if "llvm.gcroot" in function.module.functions and any(
        instr.intrinsic == "gcroot" for instr in function.instrs()
    ):
        attrs += ' gc "shadow-stack"'  # LLVM needs a strategy's name; we use stack maps
    return f"{keyword}{result} {function.ref}({', '.join(params)}){attrs}"


def print_global(variable: Global) -> str:
    kind = "constant" if variable.constant else "global"
    if variable.init is None:
        body = f"{_linkage(variable, False) or 'external '}{kind} {variable.value_type.text}"
    else:
        body = f"{_linkage(variable, True)}{kind} {_typed(variable.init)}"
    return f"{variable.ref} = {body}{_align(variable.align)}"


def _foreign_layout(module: Module) -> list[str]:
    layout = module.layout
    if layout.pointer_bytes == 4:
        alignments = f"i64:{8 * layout.i64_align}-i128:{8 * layout.i128_align}"
        return [f'target datalayout = "e-p:32:32-{alignments}"']
    if layout.long_bytes == 4:
        return ['target triple = "x86_64-pc-windows-gnu" ; only says that `%ld` has 32 bits']
    if layout.va_list == "struct" and "llvm.va_start.p0" in module.functions:
        return ['target triple = "x86_64-unknown-linux-musl" ; only says what a `va_list` is']
    return []


def print_preamble(module: Module) -> str:
    """All but the function definitions: types, globals and declarations."""
    # Intrinsics go last and by name: the parser declares them as it meets their calls.
    declared = [function for function in module.functions.values() if not function.blocks]
    declared.sort(key=lambda function: function.name if function.intrinsic else "")
    groups = [
        _foreign_layout(module),
        [f"{struct.text} = type {struct.body()}" for struct in module.structs.values()],
        [print_global(variable) for variable in module.globals.values()],
        [print_header(function) for function in declared],
    ]
    return "\n".join("\n".join(group) + "\n" for group in groups if group)


def _row(instr: Instr) -> Row:
    uses = tuple([arg.ref for arg in instr.args if isinstance(arg, Local)])
    instr.row = row = Row(
        instr.id,
        print_instr(instr),
        instr.op.name,
        (instr.ref,) if instr.ref else (),
        uses,
        instr.span,
        instr.origins,
        instr.variable,
    )
    return row


def _edges(block: Block) -> list[Edge]:
    if not block.is_terminated:
        return []
    terminator = block.terminator
    targets = terminator.blocks
    if terminator.op is Op.SWITCH:
        labels = ["default", *(case.ref for case in terminator.args[1:])]
        return [Edge(to.id, label) for to, label in zip(targets, labels, strict=False)]
    if len(targets) == 2:
        return [Edge(targets[0].id, "true"), Edge(targets[1].id, "false")]
    return [Edge(to.id) for to in targets]


def _list_block(block: Block) -> BlockRows:
    rows = [instr.row or _row(instr) for instr in block.instrs]
    old = block.listing
    if old and old.rows == rows and old.span is block.span and old.origins is block.origins:
        return old
    block.listing = BlockRows(
        block.id, block.ref[1:], rows, _edges(block), block.span, block.origins
    )
    return block.listing


def list_function(function: Function) -> Listing:
    """The function as rows. An instruction or a block that has not changed keeps what it had."""
    blocks = [_list_block(block) for block in function.blocks]
    params = [
        Row(param.id, _typed(param), "param", (param.ref,), (), param.span, (), param.variable)
        for param in function.params
    ]
    return Listing(
        function.name, f"{print_header(function)} {{", blocks, "}", params, function.span
    )


def print_ir(module: Module) -> str:
    return module_text(print_preamble(module), map(list_function, module.definitions()))
