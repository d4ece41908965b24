"""The module's symbols by name: those that are only read if they are used, and aliases."""

from collections import deque
from collections.abc import Callable
from functools import cached_property

from compiler.frontend.llvm_ir import linkage
from compiler.frontend.llvm_ir.attributes import Annotations
from compiler.frontend.llvm_ir.target import has_short_wchar
from compiler.frontend.llvm_ir.tokens import Cursor, read_name
from compiler.ir.nodes import Function, Module
from compiler.ir.types import I8, FunctionType
from compiler.ir.values import Constant, Global, Symbol
from compiler.support.diagnostics import UnsupportedError

Piece = tuple[int, Callable[[], None]]  # where a body or an initialiser starts, and what reads it


class Symbols:
    def __init__(self, cursor: Cursor, module: Module, annotations: Annotations) -> None:
        self.cursor, self.module, self.annotations = cursor, module, annotations
        self._initialisers: deque[Piece] = deque()
        self._bodies: deque[Piece] = deque()
        self.if_used: dict[Symbol, Piece] = {}
        self.aliases: dict[str, tuple[int, Callable[[], Constant]]] = {}
        self.foreign: dict[str, UnsupportedError] = {}  # they matter only if they are used
        self._renamed = linkage.assembler_names(cursor)

    def read_name(self) -> str:
        if not self.cursor.peek().startswith("@"):
            self.cursor.expected("a name that starts with `@`")
        written = read_name(self.cursor.take()[1:])
        name = self._renamed.get(written, str(written))
        if not name or "\0" in name:
            self.cursor.fail("a name cannot be empty or hold a NUL", self.cursor.position - 1)
        return name

    def check_new(self, name: str, at: int) -> None:
        if name in self.module.globals or name in self.module.functions or name in self.aliases:
            self.cursor.fail(f"@{name} is defined twice", at)

    def read(self, called_as: FunctionType | None = None) -> Constant:
        """The symbol at the cursor. A function pasted alone lacks declarations, so supply them."""
        cursor = self.cursor
        at, name = cursor.position, self.read_name()
        if name == "wcslen" and self._wcslen_is_foreign:
            cursor.unsupported("`wcslen` of 16-bit characters", at)
        if found := self._use(name, at):
            return found
        if name.startswith("llvm."):
            cursor.fail("an intrinsic can only be called", at)
        cursor.notice(f"@{name}", f"supplied a declaration of @{name}, which is missing", at)
        if called_as:
            attrs = ["returns_twice"] if name in linkage.RETURNS_TWICE else []
            return Function(self.module, name, called_as, attrs=attrs)
        return self.module.add_global(Global(name, I8, None, internal=False))

    def library_function(self, name: str, signature: FunctionType, at: int) -> Function:
        """A function of C's library that the text does not name, but needs."""
        found = self._use(name, at) or Function(self.module, name, signature)
        if not isinstance(found, Function) or found.signature is not signature or found.internal:
            self.cursor.unsupported(f"an intrinsic that needs C's `{name}`, not this module's,", at)
        return found

    def _use(self, name: str, at: int) -> Constant | None:
        cursor = self.cursor
        if name in self.foreign:
            raise self.foreign[name]
        if name in self.aliases:
            resume, (cursor.position, read_target) = cursor.position, self.aliases[name]
            with cursor.nested():  # which also ends a cycle
                target = read_target()
            cursor.position = resume
            return target
        found = self.module.functions.get(name) or self.module.globals.get(name)
        if found in self.if_used:
            # Any other object that needs the function has its own copy. Data must stay shared.
            found.internal = isinstance(found, Function)
            self.add_piece(found, self.if_used.pop(found))
        return found

    def add_piece(self, symbol: Symbol, piece: Piece) -> None:
        (self._bodies if isinstance(symbol, Function) else self._initialisers).append(piece)

    def read_pieces(self) -> None:
        """The second round. Initialisers go first: reading one may change its global's type."""
        while queue := self._initialisers or self._bodies:
            self.cursor.position, read = queue.popleft()
            read()

    def keep(self, symbol: Symbol) -> None:
        """Read it, and what it uses, although nothing uses it."""
        if symbol in self.if_used:
            self.add_piece(symbol, self.if_used.pop(symbol))
            self.read_pieces()

    def drop_unused(self) -> None:
        for symbol in self.if_used:
            self.module.functions.pop(symbol.name, None)
            self.module.globals.pop(symbol.name, None)
        for name in self.foreign:  # the trouble may have come after its name
            self.module.globals.pop(name, None)

    @cached_property
    def _wcslen_is_foreign(self) -> bool:
        return not self.annotations.defines("@wcslen") and has_short_wchar(self.cursor)
