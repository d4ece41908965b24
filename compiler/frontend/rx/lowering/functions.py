"""Lowers a whole program: the user's functions in their order, then all that those need."""

from compiler.driver.context import Context
from compiler.frontend.rx import typed
from compiler.frontend.rx.lowering import (
    calls,
    control,
    literals,
    matches,
    operators,
    places,
    vectors,
)
from compiler.frontend.rx.lowering.data import Data
from compiler.frontend.rx.lowering.emitter import Emitter, Grammar, flattened, i32, plain_name
from compiler.frontend.rx.lowering.facts import state_facts
from compiler.frontend.rx.lowering.layouts import is_void
from compiler.frontend.rx.lowering.unit import Convention, Unit
from compiler.frontend.rx.matching import Decisions
from compiler.frontend.rx.mono import Instances, Specialised
from compiler.frontend.rx.program import Instance
from compiler.ir.builder import Builder
from compiler.ir.nodes import PLAIN, Function, Module, Param
from compiler.ir.ops import Op
from compiler.ir.types import I32, VOID, function_type
from compiler.ir.values import NULL
from compiler.support.diagnostics import Diagnostic, Span

_RULE_FILES = (literals, places, operators, calls, control, matches, vectors)
_RULES = {kind: rule for file in _RULE_FILES for kind, rule in file.RULES.items()}
_GRAMMAR = Grammar(_RULES, places.place, calls.invoke)
_FUNCTION_ATTRS = {"inline": "alwaysinline", "noinline": "noinline", "cold": "cold"}


def lower(instances: Instances, decisions: Decisions, module: Module, ctx: Context) -> Unit:
    unit = _Unit(instances, decisions, module, ctx)
    program = instances.program
    own = [each for each in instances.functions.values() if not each.function.is_library]
    for each in sorted(own, key=lambda each: each.function.span):
        if not each.function.is_derived:
            unit.function(each)
    for static in program.statics:
        unit.data.static(static)
    if program.main and instances.finish:
        _report_result(unit, instances.functions[Instance(program.main, ())], instances.finish)
    while unit.pending:
        unit.pending.popleft()()
    state_facts(module)
    return unit


class _Unit(Unit):
    def __init__(
        self, instances: Instances, decisions: Decisions, module: Module, ctx: Context
    ) -> None:
        super().__init__(instances, decisions, module, checked=not ctx.options.unchecked)
        self.data, self._ctx = Data(self), ctx
        self._functions: dict[Specialised, Function] = {}

    def emitter(self, function: Function) -> Emitter:
        return Emitter(self, function, _GRAMMAR)

    def function(self, each: Specialised) -> Function:
        if each not in self._functions:
            self._functions[each] = function = self._declare(each)
            if each.body:
                self.pending.append(lambda: self._define(each, function))
        return self._functions[each]

    def _is_main(self, each: Specialised) -> bool:
        return each.function is self.program.main and not self.instances.finish

    def _declare(self, each: Specialised) -> Function:
        program, own = self.program, each.function
        for type_ in (each.signature.result, *each.signature.params):
            self.size(type_, each.origin if own.is_library else own.span)
        given = map(plain_name, each.body.params) if each.body else ()
        signature, names, attrs = self.convention(each.signature, given)
        if own.is_library and not each.body:
            return self.runtime(each.name, signature)
        if each.takes_line:
            signature = function_type(signature.result, (*signature.params, I32))
            names, attrs = [*names, "line"], [*attrs, PLAIN]
        if self._is_main(each):
            signature = function_type(I32, signature.params)
        is_plain = not (own.is_library or own.generics or own.closure or own.is_derived)
        is_offered = is_plain and program.main is None and not program.dialect
        marks = [_FUNCTION_ATTRS[name] for name, _ in own.attributes if name in _FUNCTION_ATTRS]
        function = Function(
            self.module,
            each.name,
            signature,
            names,
            attrs,
            internal=not (_symbols(each) or is_offered or self._is_main(each)),
            attrs=marks,
            span=None if own.is_library else own.item.span,
        )
        function.library = own.is_library
        return function

    def _define(self, each: Specialised, function: Function) -> None:
        e, body = self.emitter(function), each.body
        assert body
        e.is_main, e.origin, e.known_line = self._is_main(each), each.origin, each.line or 0
        for local, operand in zip(body.params, e.receive(each.signature), strict=True):
            if is_void(local.type):
                e.variable(local)
                continue
            e.b.span = e.span_of(local)
            for param in flattened([operand]):
                assert isinstance(param, Param)
                param.span = e.b.span
                param.variable = "" if e.in_library or local.name[0] == "$" else local.name
            if e.is_aggregate(local.type):
                e.slots[local] = operand
            else:
                e.store(operand, e.variable(local, ".addr"))
        _declare_params(e, body, each.function.closure is not None)
        if function.span:
            e.b.span = _returning_span(body, function.span, is_void(each.signature.result))
        control.return_from(e, body.value)
        e.finish()
        if function.span:
            _warn_of_frame(function, each.function.span, self._ctx)
        for alias in _symbols(each)[1:]:
            _forward(function, alias)


def _declare_params(e: Emitter, body: typed.Body, is_closure: bool) -> None:
    e.declare(body.params)
    for index, lifetime in enumerate(e.lifetimes):
        lifetime.start, lifetime.is_environment = 0, is_closure and index == 0
    block: typed.Expr | None = body.value
    while isinstance(block, typed.Block):
        e.whole_body.append(block)
        block = block.tail


def _symbols(each: Specialised) -> list[str]:
    return [symbol for name, symbol in each.function.attributes if name in ("export", "import")]


def _returning_span(body: typed.Body, whole: Span, has_no_value: bool) -> Span:
    """The expression that gives the result, or else the closing brace."""
    tail = body.value.tail if isinstance(body.value, typed.Block) else body.value
    line, column = whole.end_line, whole.end_column
    return Span(line, column - 1, line, column) if has_no_value or not tail else tail.span


def _report_result(unit: Unit, own: Specialised, finish: Instance) -> None:
    """A `main` that has a result is called by another, which turns that into the exit status."""
    convention = Convention(function_type(I32, ()), [], [])
    e = unit.emitter(Function(unit.module, "main", *convention, span=own.function.span))
    type_ = own.signature.result
    slot = e.slot(type_, "result") if e.is_aggregate(type_) else None
    result = e.invoke(own.instance, [], slot)
    e.invoke(finish, [result or slot or NULL], None)
    e.b.ret(i32(0))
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
