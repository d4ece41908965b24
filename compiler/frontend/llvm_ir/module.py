"""Reads a module in two rounds: first what each symbol is, then the initialisers and bodies."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import chain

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
from compiler.frontend.llvm_ir.tail_calls import turn_cycles_into_loops
from compiler.frontend.llvm_ir.target import has_short_wchar, read_layout
from compiler.frontend.llvm_ir.tokens import END, Cursor, Name, read_name
from compiler.frontend.llvm_ir.types import TypeReader
from compiler.ir.intrinsics import intrinsic_of
from compiler.ir.nodes import Function, Instr, Module, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import I8, PTR, VOID, FunctionType, IntType, Type, function_type
from compiler.ir.typing_rules import attrs_error
from compiler.ir.values import Global, Symbol
from compiler.support.limits import Limits
from compiler.support.options import TargetName

_BEFORE_GLOBAL = vocabulary.LINKING | linkage.HONOURED
_AFTER_GLOBAL = vocabulary.GLOBAL_PROPERTIES | {"section"}
_FUNCTION_ALIGN = 4  # what both code generators give
_IGNORED = ("source_filename", "target", "attributes", "uselistorder")


def _can_be_a_status(type_: Type) -> bool:
    return type_ in (VOID, PTR) or (isinstance(type_, IntType) and type_.bits <= 128)


class ModuleReader:
    def __init__(self, text: str, limits: Limits, target: TargetName) -> None:
        self.cursor = cursor = Cursor(text, limits)
        self.notices = cursor.notices
        self.module = Module()
        self.module.layout = read_layout(cursor, target)
        self.types = TypeReader(cursor, self.module.layout)
        self.module.structs = self.types.structs
        self.constants = ConstantReader(cursor, self.types, self.symbol)
        self.annotations = Annotations(cursor)
        self.tail_calls: list[Instr] = []
        self._renamed = linkage.assembler_names(cursor)
        # The second round: where each piece starts, and what reads it.
        self._initialisers: list[tuple[int, Callable[[], None]]] = []
        self._bodies: list[tuple[int, Callable[[], None]]] = []
        self._copies: dict[Symbol, tuple[int, Callable[[], None]]] = {}  # read only if used

    def read(self) -> Module:
        cursor = self.cursor
        while cursor.peek() != END:
            self._entity()
        for position, finish in chain(self._initialisers, self._bodies):  # the bodies may grow
            cursor.position = position
            finish()
        fit_stack_maps(self.module, self.types.pointer_lanes)
        self.notices += turn_cycles_into_loops(self.module, self.tail_calls)
        return self.module

    def symbol(self, called_as: FunctionType | None = None) -> Symbol:
        """The symbol at the cursor. A function pasted alone lacks declarations, so supply them."""
        at, name = self.cursor.position, self._symbol_name()
        module = self.module
        found = module.functions.get(name) or module.globals.get(name)
        if name == "wcslen" and self._wcslen_is_foreign:
            self.cursor.unsupported("`wcslen` of 16-bit characters", at)
        if found in self._copies:
            found.internal = True
            self._bodies.append(self._copies.pop(found))
        if found:
            return found
        if name.startswith("llvm."):
            self.cursor.fail("an intrinsic can only be called", at)
        self.cursor.notice(f"@{name}", f"supplied a declaration of @{name}, which is missing", at)
        if called_as:
            return Function(module, name, called_as)
        return module.add_global(Global(name, I8, None, internal=False))

    @cached_property
    def _wcslen_is_foreign(self) -> bool:
        return not self.annotations.defines("@wcslen") and has_short_wchar(self.cursor)

    def _symbol_name(self) -> str:
        if not self.cursor.peek().startswith("@"):
            self.cursor.expected("a name that starts with `@`")
        written = read_name(self.cursor.take()[1:])
        name = self._renamed.get(written, str(written))
        if not name or "\0" in name:
            self.cursor.fail("a name cannot be empty or hold a NUL", self.cursor.position - 1)
        return name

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
        at, name = cursor.position, self._symbol_name()
        cursor.expect("=")
        words = {}
        while cursor.peek() not in ("global", "constant"):
            if cursor.peek() in ("alias", "ifunc"):
                cursor.unsupported(f"a global with `{cursor.peek()}`")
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
        if name.startswith("llvm."):
            cursor.unsupported(f"`@{name}`", at)
        self._check_new(name, at)
        type_, internal = self.types.sized(), bool(words.keys() & linkage.INTERNAL)
        variable = Global(name, type_, None, constant=constant, internal=internal)
        variable.weak = not internal and linkage.is_weak(name, words)
        self.module.add_global(variable)
        if not words.keys() & {"external", "extern_weak"}:
            if cursor.at_definition() or cursor.peek() == END:
                cursor.fail("this global has no initial value", at, "add one: `zeroinitializer`")
            self._initialisers.append((cursor.position, partial(self._initialise, variable)))
            cursor.skip_group()
        while cursor.statement_goes_on():
            if cursor.accept("align"):
                variable.align = read_alignment(cursor)
                continue
            if cursor.tokens[cursor.position - 1] == ",":  # else it is part of a constant
                check_word(cursor, cursor.position, _AFTER_GLOBAL)
            cursor.skip_group()

    def _check_new(self, name: str, at: int) -> None:
        if name in self.module.globals or name in self.module.functions:
            self.cursor.fail(f"@{name} is defined twice", at)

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
        at, name = cursor.position, self._symbol_name()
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
        self._check_new(name, at)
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
            body = (cursor.position, partial(read_body, self, function, written))
            if linkage.COPY not in words:
                self._bodies.append(body)
            elif name not in linkage.IN_THE_RUNTIME:
                self._copies[function] = body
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
