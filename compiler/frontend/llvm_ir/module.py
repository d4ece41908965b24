"""Reads a module in two rounds: first what each symbol is, then the initialisers and bodies."""

from collections.abc import Callable, Collection
from functools import cached_property, partial

from compiler.analysis.heap import uses_collector
from compiler.frontend.llvm_ir import linkage, vocabulary
from compiler.frontend.llvm_ir.assembly import ASSEMBLY_REFUSED
from compiler.frontend.llvm_ir.attributes import (
    Annotations,
    check_word,
    read_alignment,
    read_param_attrs,
    read_prefix,
)
from compiler.frontend.llvm_ir.body import read_body
from compiler.frontend.llvm_ir.constants import ConstantReader, Expression
from compiler.frontend.llvm_ir.intrinsics import has_current_signature
from compiler.frontend.llvm_ir.pointer_vectors import fit_stack_maps
from compiler.frontend.llvm_ir.relative_tables import read_relative_table, starts_relative_table
from compiler.frontend.llvm_ir.scope import value_name
from compiler.frontend.llvm_ir.symbols import Symbols
from compiler.frontend.llvm_ir.tail_calls import turn_cycles_into_loops
from compiler.frontend.llvm_ir.target import read_layout, va_list_fits
from compiler.frontend.llvm_ir.tokens import END, Cursor, Name, outside_the_subset, read_name
from compiler.frontend.llvm_ir.types import TypeReader, starts_type
from compiler.ir import startup
from compiler.ir.intrinsics import intrinsic_of
from compiler.ir.nodes import Function, Instr, Module, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.runtime_names import IN_THE_RUNTIME
from compiler.ir.types import PTR, VOID, ArrayType, FunctionType, IntType, Type, function_type
from compiler.ir.typing_rules import attrs_error
from compiler.ir.values import Global, Symbol
from compiler.support.diagnostics import START, UnsupportedError
from compiler.support.limits import Limits
from compiler.support.options import TargetName
from compiler.targets import DEFAULT_TARGET

_BEFORE_GLOBAL = vocabulary.LINKING | linkage.HONOURED
_AFTER_GLOBAL = vocabulary.GLOBAL_PROPERTIES | {"section"}
_FUNCTION_ALIGN = 4  # what both code generators give
_IGNORED = ("source_filename", "target", "attributes", "uselistorder")


def _can_be_a_status(type_: Type) -> bool:
    return type_ in (VOID, PTR) or (isinstance(type_, IntType) and type_.bits <= 128)


class ModuleReader:
    def __init__(self, text: str, limits: Limits, target: TargetName | None) -> None:
        self.cursor = cursor = Cursor(text, limits)
        self.notices = cursor.notices
        self.module = Module()
        self.module.layout = read_layout(cursor, target or DEFAULT_TARGET)
        self.types = TypeReader(cursor, self.module.layout)
        self.module.structs = self.types.structs
        self.annotations = Annotations(cursor)
        self.symbols = Symbols(cursor, self.module, self.annotations)
        self.constants = ConstantReader(cursor, self.types, self.symbols.read)
        self.tail_calls: list[Instr] = []
        self._target = target
        self._shared: list[Symbol] = []

    @cached_property
    def va_list_fits(self) -> bool:
        return va_list_fits(self.cursor, self.module.layout, self._target)

    def read(self) -> Module:
        cursor, symbols = self.cursor, self.symbols
        while cursor.peek() != END:
            start = cursor.position
            try:
                self._entity()
            except UnsupportedError as error:
                self._set_aside(start, error)
        symbols.read_pieces()
        if not self.annotations.defines("@main"):  # not a whole program: they may be its point
            for symbol in self._shared:
                symbols.keep(symbol)
        symbols.drop_unused()
        self._check_roots_can_be_found()
        fit_stack_maps(self.module, self.types.pointer_lanes)
        self.notices += turn_cycles_into_loops(self.module, self.tail_calls)
        return self.module

    def _check_roots_can_be_found(self) -> None:
        """No stack map lists variable arguments, or what is live only after a second return."""
        for function in self.module.definitions() if uses_collector(self.module) else ():
            starts_a_list = any(instr.intrinsic == "va_start" for instr in function.instrs())
            if starts_a_list or function.calls_returns_twice():
                construct = f"`{'va_start' if starts_a_list else 'setjmp'}` beside the collector"
                raise outside_the_subset(construct, function.span or START)

    def _set_aside(self, start: int, error: UnsupportedError) -> None:
        """What we cannot read does not matter until it is used, unless others could use it."""
        cursor = self.cursor
        cursor.position = start + 1
        cursor.skip_statement()
        end, words = cursor.position, cursor.tokens[start : cursor.position]
        if words[0][0] == "%":  # a type, which will be read again if it is used
            return
        is_shared = linkage.SHARED in words and self.annotations.defines("@main")
        at = next((at for at, word in enumerate(words) if word[0] == "@"), None)
        if at is None or not (is_shared or {"declare", "external", linkage.COPY} & set(words)):
            raise error
        cursor.position = start + at
        self.symbols.foreign[self.symbols.read_name()] = error
        cursor.position = end

    def _entity(self) -> None:
        cursor = self.cursor
        token = cursor.peek()
        if token in ("define", "declare"):
            self._function()
        elif token == "module":
            cursor.fail(f"module-level {ASSEMBLY_REFUSED}")
        elif token[0] == "@":
            self._global()
        elif token[0] == "%" and (cursor.peek(1), cursor.peek(2)) == ("=", "type"):
            self.types.read()
            cursor.position += 2
            cursor.skip_group()
            cursor.skip_statement()
        elif token in _IGNORED or token[0] in "!$^":
            cursor.take()
            cursor.skip_statement()
        elif token[0] == "%" or token in Op.BY_NAME:
            help_ = "put it between `define i32 @main() {` and `}`"
            cursor.fail("an instruction must stand inside a function", help=help_)
        else:
            cursor.expected("`define`, `declare`, a global or a type")

    def _global(self) -> None:
        cursor = self.cursor
        at, name = cursor.position, self.symbols.read_name()
        cursor.expect("=")
        words = {}
        while cursor.peek() not in ("global", "constant"):
            if cursor.accept("alias"):
                self._alias(name, at)
                return
            if cursor.peek() == "ifunc":
                cursor.unsupported("a global with `ifunc`")
            if not cursor.on_same_line():
                cursor.fail("expected `global` or `constant` on this line", at)
            words[cursor.peek()] = cursor.position
            cursor.skip_group()
        for position in words.values():
            check_word(cursor, position, _BEFORE_GLOBAL)
        constant = cursor.take() == "constant"
        if name in ("llvm.used", "llvm.compiler.used"):
            cursor.skip_statement()
            return
        self.symbols.check_new(name, at)
        type_, internal = self.types.sized(), bool(words.keys() & linkage.INTERNAL)
        is_list = isinstance(type_, ArrayType) and type_.element is startup.ENTRY
        if name.startswith("llvm.") and not (name in startup.LISTS and is_list):
            cursor.unsupported(f"`@{name}`", at)
        variable = Global(name, type_, None, constant=constant, internal=internal)
        variable.weak = not internal and linkage.is_weak(name, words)
        self.module.add_global(variable)
        if not words.keys() & {"external", "extern_weak"}:
            if cursor.at_definition() or cursor.peek() == END:
                cursor.fail("this global has no initial value", at, "add one: `zeroinitializer`")
            if linkage.COPY not in words or not name.startswith("_Z"):  # C++'s library has those
                self._read_later(variable, words, partial(self._initialise, variable))
            cursor.skip_group()
        while cursor.statement_goes_on():
            if cursor.accept("align"):
                variable.align = read_alignment(cursor)
                continue
            if cursor.tokens[cursor.position - 1] == ",":  # else it is part of a constant
                check_word(cursor, cursor.position, _AFTER_GLOBAL)
            cursor.skip_group()

    def _alias(self, name: str, at: int) -> None:
        """Each use of an alias becomes a use of what it stands for."""
        cursor = self.cursor
        if name == "main" or name in IN_THE_RUNTIME:  # the library calls these by name
            cursor.unsupported(f"an alias named `@{name}`", at)
        self.symbols.check_new(name, at)
        self.types.read()
        cursor.accept(",")
        if starts_type(cursor.peek()):  # it is left out before a constant expression
            self.types.read()
        self.symbols.aliases[name] = (cursor.position, partial(self.constants.read, PTR))
        cursor.skip_statement()

    def _read_later(self, symbol: Symbol, words: Collection[str], read: Callable[[], None]) -> None:
        piece = (self.cursor.position, read)
        if linkage.SHARED in words:
            self._shared.append(symbol)
        if linkage.SHARED in words or (linkage.COPY in words and isinstance(symbol, Function)):
            self.symbols.if_used[symbol] = piece
        else:
            self.symbols.add_piece(symbol, piece)

    def _initialise(self, variable: Global) -> None:
        cursor = self.cursor
        at = cursor.position
        if starts_relative_table(cursor, variable):
            read_relative_table(self.constants, variable)
        else:
            variable.init = self.constants.read(variable.value_type)
        if isinstance(variable.init, Expression):
            cursor.unsupported(f"`{variable.init.op}` on an address inside a constant", at)
        if cursor.statement_goes_on() and not cursor.peek().startswith((",", "#")):
            cursor.expected("`,` or the end of the line")

    def _function(self) -> None:
        cursor = self.cursor
        start, defined = cursor.position, cursor.take() == "define"
        words, result_attrs = read_prefix(cursor, self.types)
        result = self.types.read()
        if isinstance(result, FunctionType):
            cursor.fail("expected the function's name, such as `@main`, before `(`", start)
        at, name = cursor.position, self.symbols.read_name()
        if name.startswith("llvm.") and defined:
            cursor.fail("a name that starts with `llvm.` cannot be defined", at)
        if name.startswith("llvm.") and not intrinsic_of(name):
            cursor.skip_statement()
            return
        if name == "main" and defined and not _can_be_a_status(result):
            message = f"`@main` gives the exit status, so it cannot return `{result}`"
            cursor.fail(message, at, help="return an `i32`, or give the function another name")
        signature, attrs, written = self._parameters(result)
        if problem := attrs_error(result, signature.params, [result_attrs, *attrs]):
            cursor.fail(problem, at)
        kept, align = self.annotations.function_attrs()
        if name.startswith("llvm."):  # an older spelling is declared afresh at its calls
            if has_current_signature(name, signature):
                self.module.declare(name, signature)
            return
        earlier = self.module.functions.get(name)
        if not defined and earlier and earlier.signature is signature:
            return
        self.symbols.check_new(name, at)
        if name in linkage.RETURNS_TWICE and not defined:
            kept.add("returns_twice")
        function = Function(
            self.module,
            name,
            signature,
            [value_name(param or index) for index, param in enumerate(written)],
            attrs,
            internal=defined and bool(words & linkage.INTERNAL),
            attrs=kept,
            span=cursor.span(start, cursor.position - 1),
        )
        function.result_attrs = result_attrs
        function.weak = not function.internal and linkage.is_weak(name, words)
        if defined:
            function.align = align if align > _FUNCTION_ALIGN else 0
            if linkage.COPY not in words or name not in IN_THE_RUNTIME:
                spelled = read_name(cursor.tokens[at][1:])
                self._read_later(
                    function, words, partial(read_body, self, function, spelled, written)
                )
            if cursor.peek() != "{":
                cursor.expected("`{`")
            cursor.skip_group()

    def _parameters(self, result: Type) -> tuple[FunctionType, list[ParamAttrs], list[Name | None]]:
        """The signature, and each parameter's attributes and name."""
        cursor = self.cursor
        types, attrs, names, variadic = [], [], [], False
        cursor.expect("(")
        for _ in cursor.items(")"):
            if cursor.accept("..."):
                variadic = True
                continue
            types.append(self.types.sized())
            attrs.append(read_param_attrs(cursor, self.types))
            names.append(read_name(cursor.take()[1:]) if cursor.peek()[:1] == "%" else None)
        return function_type(result, types, variadic), attrs, names
