"""The functions that a program needs, each at concrete types, and what a call of one comes to."""

from __future__ import annotations

from dataclasses import dataclass, field

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.definitions import ConstDef, Function, Signature, Trait
from compiler.frontend.rx.program import Instance, Program
from compiler.frontend.rx.types import Adt, Closure, FnItem, Ref, Type
from compiler.support.diagnostics import Span

STRUCTURAL = {"eq": "structural_eq", "ne": "structural_ne", "clone": "structural_clone"}
_TRAIT_OF = {"eq": "PartialEq", "ne": "PartialEq", "clone": "Clone"}


@dataclass(eq=False)
class Specialised:
    """One instance of a function. No type in its body or signature is generic."""

    instance: Instance
    signature: Signature
    origin: Span  # the place in the program's own text that first needed it
    body: typed.Body | None = None  # an imported function has none
    name: str = ""
    # The library has no lines of its own to name when it allocates or faults. `line` is the user's
    # line that leads to this function, or 0 if several do; then, if it may fault, it takes one.
    line: int | None = None
    may_fault: bool = False
    library_callees: list[Specialised] = field(default_factory=list)

    @property
    def function(self) -> Function:
        return self.instance.function

    @property
    def takes_line(self) -> bool:
        return self.may_fault and self.line == 0

    @property
    def is_expanded(self) -> bool:
        """Whether lowering writes its body at each call."""
        return self.function.is_library and ("inline", "") in self.function.attributes


def attribute(function: Function, name: str) -> str:
    return next((value for key, value in function.attributes if key == name), "")


class Instances:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.functions: dict[Instance, Specialised] = {}
        # The constants whose bodies run at each use, such as `const EMPTY: Vec<u8> = Vec::new();`.
        self.constants: dict[tuple[ConstDef, tuple[Type, ...]], typed.Body] = {}
        self.finish: Instance | None = None  # reports the result of a `main` that has one
        self._intrinsics: dict[Instance, str] = {}
        self._resolved: dict[Instance, Instance] = {}

    def resolve(self, function: Function, type_args: tuple[Type, ...]) -> Instance:
        """The function that a call runs. Structural `==` and `clone` stay calls of the trait's."""
        call = Instance(function, type_args)
        if not isinstance(function.parent, Trait):
            return call
        if call not in self._resolved:
            if self._is_structural(function, type_args):
                self._resolved[call], self._intrinsics[call] = call, STRUCTURAL[function.name]
            else:
                self._resolved[call] = self.program.resolve(function, type_args)
        return self._resolved[call]

    def _is_structural(self, method: Function, type_args: tuple[Type, ...]) -> bool:
        trait, type_ = method.parent, type_args[0]
        assert isinstance(trait, Trait)
        if _TRAIT_OF.get(method.name) != trait.lang or type_args[-1] is not type_:
            return False
        if isinstance(type_, types.Atom):
            return True
        defining = trait.members["eq" if method.name == "ne" else method.name]
        assert isinstance(defining, Function)
        found = self.program.resolve(defining, type_args).function
        is_built_in = not isinstance(type_, Adt | types.Dyn) or bool(types.handle_name(type_))
        return found.is_derived or (found.is_library and is_built_in)

    def own_method(self, name: str, type_: Type) -> Instance | None:
        """The `eq` or `clone` that someone wrote for a type, if it is not compared part by part."""
        if isinstance(type_, types.Atom | Ref | types.Lanes):
            return None
        path = "cmp::PartialEq" if name == "eq" else "clone::Clone"
        method = self.program.library_trait(path).members[name]
        assert isinstance(method, Function)
        found = self.resolve(method, (type_,) * len(method.generics))
        return None if self.intrinsic(found) in STRUCTURAL.values() else found

    def intrinsic(self, instance: Instance) -> str:
        """The name under which lowering provides it, if it does."""
        name = self._intrinsics.get(instance)
        if name is None:
            function = instance.function
            name = ""
            if function.is_library and not attribute(function, "import"):
                name = attribute(function, "intrinsic") or function.intrinsic
            self._intrinsics[instance] = name
        return name

    def signature(self, instance: Instance) -> Signature:
        if known := self.functions.get(instance):
            return known.signature
        return self.program.signature(FnItem(*instance))

    def called(self, callee: Type) -> Instance | None:
        """What a call of a closure or a function's name runs; None for a call through a pointer."""
        if isinstance(callee, Closure):
            return Instance(callee.head.function, callee.args)
        return self.resolve(callee.head, callee.args) if isinstance(callee, FnItem) else None

    def variants(self, type_: Type) -> list[list[Type]]:
        """The fields of each variant. A struct, a tuple or a closure is one variant."""
        count = len(type_.head.variants) if isinstance(type_, Adt) else 1
        return [self.program.fields(type_, variant) for variant in range(count)]

    def pointee(self, pointer: Type) -> Type:
        """Of a reference, a `Box`, or a struct around one, as `Rc` is."""
        while not is_pointer(pointer):
            pointer = self.program.fields(pointer)[0]
        return types.without_cells(pointer.args[0])

    def structural_parts(self, name: str, type_: Type) -> list[Type]:
        """What `eq` or `clone` goes on to. A reference is compared by its target, and copied."""
        if isinstance(type_, Ref):
            return [type_.inner] if name == "eq" else []
        if isinstance(type_, types.Array | types.Slice) or types.handle_name(type_):
            return list(type_.args[:1])
        if isinstance(type_, Adt | types.Tuple | Closure):
            return [field for fields in self.variants(type_) for field in fields]
        return []


def is_pointer(type_: Type) -> bool:
    return type(type_) is Ref or types.handle_name(type_) == "Box"


def behind_pointers(type_: Type) -> Type:
    while is_pointer(type_):
        type_ = type_.args[0]
    return type_
