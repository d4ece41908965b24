"""Lowers a whole program: declares every function and static, then writes the bodies."""

from compiler.driver.context import Context
from compiler.frontend.rx import tree
from compiler.frontend.rx.lowering import calls, control, literals, operators, places
from compiler.frontend.rx.lowering.emitter import Emitter, Rules
from compiler.frontend.rx.lowering.unit import Unit, is_aggregate, is_scalar, is_void
from compiler.frontend.rx.semantics.program import Program
from compiler.ir.builder import Builder
from compiler.ir.nodes import PLAIN, Function, Module, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import I32, PTR, VOID, Type, function_type
from compiler.ir.values import Global
from compiler.support.diagnostics import Diagnostic, Span

_RULES: Rules = {
    **literals.RULES,
    **places.RULES,
    **operators.RULES,
    **calls.RULES,
    **control.RULES,
}
_FUNCTION_ATTRS = {"inline": "alwaysinline", "noinline": "noinline", "cold": "cold"}


def lower(program: Program, module: Module, ctx: Context) -> None:
    unit = Unit(program, module, checked=not ctx.options.unchecked)
    for item in sorted(program.functions, key=lambda item: item.span):
        unit.functions[item] = _declare(unit, item)
    for constant in program.constants:
        if constant.is_static:
            unit.statics[constant] = _static(unit, constant)
    for item, function in unit.functions.items():
        if item.body:
            _define(unit, item, function)
            _warn_of_frame(function, item.name.span, ctx)
        for alias in _symbols(item.attributes)[1:]:
            _forward(function, alias)
    while unit.pending:
        unit.pending.pop()()


def _symbols(attributes: tree.Attributes) -> list[str]:
    return [symbol for name, symbol in attributes if name in ("export", "import")]


def _declare(unit: Unit, item: tree.FnItem) -> Function:
    program = unit.program
    params: list[tuple[Type, str, ParamAttrs]] = [
        (PTR if is_aggregate(param.type) else unit.ir_type(param.type), param.name, PLAIN)
        for param in item.params
        if not is_void(param.type)
    ]
    for type_ in (item.result, *(param.type for param in item.params)):
        unit.size(type_, item.name.span)
    result = unit.ir_type(item.result)
    if is_aggregate(item.result):
        params.insert(0, (PTR, "result", ParamAttrs(sret=result)))
    if not is_scalar(item.result):
        result = I32 if item is program.main else VOID
    symbols = _symbols(item.attributes)
    is_library = program.main is None and not program.dialect
    return Function(
        unit.module,
        symbols[0] if symbols else item.symbol,
        function_type(result, (type_ for type_, _, _ in params)),
        [name for _, name, _ in params],
        [attrs for _, _, attrs in params],
        internal=not (symbols or is_library or item is program.main),
        attrs=[_FUNCTION_ATTRS[name] for name, _ in item.attributes if name in _FUNCTION_ATTRS],
        span=item.span,
    )


def _static(unit: Unit, item: tree.ConstItem) -> Global:
    symbols = _symbols(item.attributes)
    name = symbols[0] if symbols else unit.module.unused_name(item.name.text)
    init = unit.initializer(item)
    return unit.module.add_global(Global(name, init.type, init, internal=not symbols))


def _define(unit: Unit, item: tree.FnItem, function: Function) -> None:
    e = Emitter(unit, function, _RULES, places.place)
    e.is_main = item is unit.program.main
    incoming = iter(function.params)
    if is_aggregate(item.result):
        e.result_slot = next(incoming)
    for binding in item.params:
        if is_void(binding.type):
            control.variable(e, binding, binding.name)
            continue
        param = next(incoming)
        param.span = e.b.span = binding.span
        param.variable = binding.name
        if is_aggregate(binding.type):
            e.slots[binding] = param
        else:
            e.store(param, control.variable(e, binding, f"{binding.name}.addr"))
    line, column = item.span.end_line, item.span.end_column
    tail = item.body.tail if isinstance(item.body, tree.Block) else None
    has_value = tail and not is_void(item.result)
    e.b.span = tail.span if tail and has_value else Span(line, column - 1, line, column)
    control.return_from(e, item.body)
    e.finish()


def _warn_of_frame(function: Function, span: Span, ctx: Context) -> None:
    """Warn of a frame larger than the stack. It still compiles, and faults if it is called."""
    layout, limit = function.module.layout, ctx.limits.stack_bytes
    frame = sum(layout.size(i.element) for i in function.entry.instrs if i.op is Op.ALLOCA)
    if frame > limit:
        message = f"the variables here take {frame:,} bytes: the stack limit is {limit:,}"
        advice = "keep large data in a `Vec`, and pass arrays by reference"
        ctx.diagnostics.append(Diagnostic(message, span, "warning", "overflows the stack", advice))


def _forward(function: Function, alias: str) -> None:
    """A second `#[export]`: a function of that name which calls the first."""
    names = [param.name for param in function.params]
    wrapper = Function(function.module, alias, function.signature, names, span=function.span)
    b = Builder(wrapper.add_block("entry"))
    b.span = function.span
    result = b.call(function, wrapper.params)
    b.ret(None if result.type is VOID else result)
