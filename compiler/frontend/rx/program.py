"""A checked program, and all that the later stages may ask about it.

Types given to these methods are concrete: no parameter, projection or opaque type is left in them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Bound, ConstDef, Function, Signature, Trait
from compiler.frontend.rx.semantics.crate import Crate
from compiler.frontend.rx.semantics.objects import dispatchable_methods
from compiler.frontend.rx.types import Adt, Closure, Dyn, FnItem, FnPointer, Type
from compiler.frontend.rx.values import Value


class Instance(NamedTuple):
    """A function with a type for each of its `generics`."""

    function: Function
    type_args: tuple[Type, ...]


class Program:
    def __init__(self, crate: Crate) -> None:
        self._crate = crate
        self.scope_steps = crate.scope_steps
        self._instances = crate.instances
        self.dialect = crate.dialect
        self.main: Function | None = crate.main
        # What the program's text defines, in its order: generic or not, but nothing derived.
        self.functions: list[Function] = [
            function
            for function in crate.all(Function)
            if not function.is_derived
            and (function.item.body or not isinstance(function.parent, Trait))
        ]
        self.closures: list[Function] = crate.closures  # the body of each in that text
        self.constants: list[ConstDef] = crate.all(ConstDef)
        self.statics: list[ConstDef] = [c for c in self.constants if c.item.is_static]

    def body(self, definition: Function | ConstDef) -> typed.Body | None:
        """Generic, and shared between compilations: never change it. Intrinsics have none."""
        return definition.outer.crate.body(definition)

    def concrete(self, type_: Type, type_args: Sequence[Type]) -> Type:
        """A type from a generic body or signature, as it is in one instance."""
        return self._instances.concrete(type_, type_args)

    def resolve(self, function: Function, type_args: tuple[Type, ...]) -> Instance:
        """What a call runs: for a trait's method, the `impl`'s or else the trait's default.

        A call through a vtable comes back as it is, and has a `vtable_slot`.
        """
        found, args = self._instances.member(function, type_args)
        assert isinstance(found, Function)
        return Instance(found, args)

    def vtable_slot(self, instance: Instance) -> int | None:
        """For a resolved call of a method of a `dyn Trait`, its index in `vtable`."""
        function, args = instance
        if not isinstance(function.parent, Trait) or not isinstance(args[0], Dyn):
            return None
        methods = self._methods(args[0], args[0])
        return methods.index(instance) if instance in methods else None

    def vtable(self, object_: Dyn, type_: Type) -> list[Instance]:
        """Each takes a pointer to the value first. A `dyn Fn`'s one entry is not listed."""
        return [self.resolve(*method) for method in self._methods(object_, type_)]

    def _methods(self, object_: Dyn, type_: Type) -> list[Instance]:
        args = (type_, *object_.args)
        return [
            Instance(method, tuple(self.concrete(arg, args) for arg in bound.args))
            for method, bound in dispatchable_methods(object_.head)
        ]

    def signature(self, callee: Type) -> Signature:
        """Of a `FnItem`, function pointer, closure (without the closure itself) or `dyn Fn`."""
        if isinstance(callee, FnPointer):
            return Signature(callee.params, callee.result)
        if isinstance(callee, Dyn):
            return Signature(callee.args[0].args, callee.args[1])
        assert isinstance(callee, FnItem | Closure)
        params, result = callee.head.signature
        args = callee.args
        return Signature(tuple(self.concrete(p, args) for p in params), self.concrete(result, args))

    def fields(self, type_: Type, variant: int = 0) -> list[Type]:
        """Of a struct, a variant, a tuple or a closure."""
        if isinstance(type_, Adt):
            fields = type_.head.variants[variant].fields
        elif isinstance(type_, Closure):
            fields = type_.head.captures
        else:
            return list(type_.args)
        return [self.concrete(field.type, type_.args) for field in fields]

    def is_copy(self, type_: Type) -> bool:
        return self._instances.solver.holds(Bound(self._crate.lang_trait("Copy"), (type_,)))

    def library_function(self, path: str) -> Function:
        """Such as `process::finish`."""
        found = self._crate.library_item(path)
        assert isinstance(found, Function)
        return found

    def library_trait(self, path: str) -> Trait:
        found = self._crate.library_item(path)
        assert isinstance(found, Trait)
        return found

    def resolve_constant(
        self, constant: ConstDef, type_args: tuple[Type, ...]
    ) -> tuple[ConstDef, tuple[Type, ...]]:
        found, args = self._instances.member(constant, type_args)
        assert isinstance(found, ConstDef)
        return found, args

    def constant_value(self, constant: ConstDef, type_args: tuple[Type, ...] = ()) -> Value | None:
        """None for a `const` such as `Vec::new()`, whose body has to run at each use."""
        return self._crate.constants.value(*self.resolve_constant(constant, type_args))

    def promoted(self, expr: typed.Expr, type_args: tuple[Type, ...] = ()) -> Value | None:
        """The value of an expression of literals, constants and operators; None for any other."""
        return self._crate.constants.promoted(expr, type_args)
