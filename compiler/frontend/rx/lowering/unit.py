"""What the functions of one module share: types, declarations, and bodies still to be written.

An aggregate is passed as the address of a copy that the callee owns, and a wide pointer as two
parameters. Both are returned through an `sret` address that nothing else reaches during the call.
"""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.definitions import Signature
from compiler.frontend.rx.lowering.layouts import Layouts, is_void, is_wide
from compiler.frontend.rx.matching import Decisions
from compiler.frontend.rx.mono import Instances, Specialised
from compiler.ir import types as ir
from compiler.ir.nodes import PLAIN, Function, Local, Module, ParamAttrs
from compiler.support.diagnostics import Diagnostic, SourceError, Span

if TYPE_CHECKING:
    from compiler.frontend.rx.lowering.data import Data
    from compiler.frontend.rx.lowering.emitter import Emitter

# An `i32` index has to reach every byte of a value.
MAX_BYTES = (1 << 31) - 1


class Convention(NamedTuple):
    """A signature in IR, with a name and attributes for each parameter."""

    type: ir.FunctionType
    names: list[str]
    attrs: list[ParamAttrs]


@dataclass(slots=True)
class Lifetime:
    """A variable is in scope at the instructions whose ids lie from `start` to before `end`."""

    local: typed.Local
    slot: Local
    start: int
    end: int = sys.maxsize
    is_environment: bool = False  # a closure's first parameter, which leads to its captures


class Unit(ABC):
    """functions.py completes it, since declaring and writing functions needs all the rules."""

    data: Data

    def __init__(
        self, instances: Instances, decisions: Decisions, module: Module, checked: bool
    ) -> None:
        self.instances, self.program, self.decisions = instances, instances.program, decisions
        self.module, self.checked = module, checked
        self.layouts = Layouts(instances, module)
        self.pending: deque[Callable[[], None]] = deque()  # each writes one function's body
        self.owners: dict[types.Type, bool] = {}  # whether a clone is more than a copy
        self.lifetimes: dict[Function, list[Lifetime]] = {}  # for the debugger
        self._helpers: dict[Hashable, Function] = {}
        self._reserved = {each.name for each in instances.functions.values()}

    @abstractmethod
    def function(self, each: Specialised) -> Function:
        """Declares it at its first use, and queues its body."""

    @abstractmethod
    def emitter(self, function: Function) -> Emitter: ...

    def ir_type(self, type_: types.Type) -> ir.Type:
        return self.layouts[type_].ir_type

    def is_returned_in_memory(self, type_: types.Type) -> bool:
        return self.layouts[type_].is_aggregate or is_wide(type_)

    def size(self, type_: types.Type, span: Span | None) -> int:
        self.layouts.span = span or self.layouts.span
        size = self.module.layout.size(self.ir_type(type_))
        if size > MAX_BYTES:
            assert span
            message = (
                f"`{type_}` is too large: it takes {size:,} bytes, and a value's limit is 2 GiB"
            )
            raise SourceError(Diagnostic(message, span))
        return size

    def convention(self, signature: Signature, names: Iterable[str] = ()) -> Convention:
        params: list[tuple[ir.Type, str, ParamAttrs]] = []
        result = self.ir_type(signature.result)
        if self.is_returned_in_memory(signature.result):
            params.append((ir.PTR, "result", ParamAttrs(sret=result)))
        if params or is_void(signature.result):
            result = ir.VOID
        given = iter(names)
        for type_ in signature.params:
            shape, name = self.layouts[type_], next(given, "arg")
            if is_wide(type_):
                extra = ir.member_type(shape.ir_type, 1)
                second = f"{name}.{'vtable' if extra is ir.PTR else 'length'}"
                params += [(ir.PTR, name, PLAIN), (extra, second, PLAIN)]
            elif not is_void(type_):
                params.append((ir.PTR if shape.is_aggregate else shape.ir_type, name, PLAIN))
        return Convention(
            ir.function_type(result, (type_ for type_, _, _ in params)),
            [name for _, name, _ in params],
            [attrs for _, _, attrs in params],
        )

    def unused_name(self, wanted: str) -> str:
        """Functions are declared as they are needed, so their names are kept free."""
        name, count = self.module.unused_name(wanted), 1
        while name in self._reserved:
            count += 1
            name = self.module.unused_name(f"{wanted}.{count}")
        return name

    def runtime(self, name: str, signature: ir.FunctionType) -> Function:
        attrs = ("noreturn", "cold") if name.startswith("rx.fault.") else ()
        return self.module.declare(name, signature, attrs)

    def helper(
        self,
        key: Hashable,
        name: str,
        convention: Convention,
        user: Emitter | None,
        write: Callable[[Emitter], None],
    ) -> Function:
        """A function that the program did not write. Its lines are those of its first `user`."""
        if key not in self._helpers:
            span = user.b.span if user else None
            line, origin = (user.line, user.origin) if user else (0, None)
            symbol = self.unused_name(name)
            function = Function(self.module, symbol, *convention, internal=True, span=span)
            function.library = span is None
            self._helpers[key] = function

            def write_body() -> None:
                e = self.emitter(function)
                e.known_line, e.origin = line, origin
                write(e)
                e.finish()

            self.pending.append(write_body)
        return self._helpers[key]
