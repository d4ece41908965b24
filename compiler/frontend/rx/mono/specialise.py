"""Copies a typed body with its generic parameters replaced and its calls of traits resolved.

What does not change is shared with the original, so a plain function is not copied at all.
"""

from typing import Any, TypeVar, cast

from msgspec.structs import replace

from compiler.frontend.rx import typed
from compiler.frontend.rx.mono.instances import Instances
from compiler.frontend.rx.types import Type

N = TypeVar("N", bound=typed.Node)

# The nodes that name something which has to exist: a function, a vtable or a constant.
_USES = (typed.Call, typed.CallValue, typed.Coerce, typed.NamedConstant, typed.Static)
_MAY_FAULT = (typed.Index, typed.Binary, typed.Assign)
_NOTED = frozenset(_USES + _MAY_FAULT)
_UNTYPED = frozenset({typed.Let, typed.Branch, typed.Arm, typed.Body})


class Specialiser:
    def __init__(self, instances: Instances, type_args: tuple[Type, ...]) -> None:
        self._instances = instances
        self._type_args = type_args
        self._types: dict[Type, Type] = {}
        self._locals: dict[typed.Local, typed.Local] = {}
        self.noted: list[typed.Expr] = []

    def _type(self, type_: Type) -> Type:
        if not type_.flags:
            return type_
        if type_ not in self._types:
            self._types[type_] = self._instances.program.concrete(type_, self._type_args)
        return self._types[type_]

    def _local(self, local: typed.Local) -> typed.Local:
        if not local.type.flags:
            return local
        if local not in self._locals:
            self._locals[local] = replace(local, type=self._type(local.type))
        return self._locals[local]

    def copy(self, original: N) -> N:
        node: Any = original
        kind = type(node)
        if kind is typed.Local:
            return cast(N, self._local(node))
        changes: dict[str, Any] = {}
        for name in typed.CHILD_FIELDS.get(kind, ()):
            child = getattr(node, name)
            if child:
                new = [self.copy(c) for c in child] if type(child) is list else self.copy(child)
                if new != child:
                    changes[name] = new
        if kind not in _UNTYPED and node.type.flags:
            changes["type"] = self._type(node.type)
        if kind is typed.Variable or kind is typed.Bind:
            if node.local.type.flags:
                changes["local"] = self._local(node.local)
        elif kind is typed.Call:
            call = self._instances.resolve(node.function, tuple(map(self._type, node.type_args)))
            if call != (node.function, node.type_args):
                changes["function"], changes["type_args"] = call
        elif kind is typed.NamedConstant and node.type_args:
            changes["type_args"] = tuple(map(self._type, node.type_args))
        elif kind is typed.ConstParam:
            changes["param"] = self._type(node.param)
        if changes:
            node = replace(node, **changes)
        if kind in _NOTED:
            self.noted.append(node)
        return cast(N, node)
