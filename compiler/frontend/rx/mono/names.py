"""Gives each instance a name that reads like a use of it: `largest<i32>`, `Stack<char>.push`."""

from compiler.frontend.rx.definitions import Impl
from compiler.frontend.rx.mono.instances import Instances, Specialised, attribute
from compiler.frontend.rx.types import Type

_LONGEST = 120
# Where a processor lacks an instruction, LLVM calls the C function of its name, or of this one.
_C_NAMES = {"minnum": "fmin", "maxnum": "fmax"}


def name_instances(instances: Instances, intrinsics: set[str]) -> None:
    """A name of the program's own gives way only to a symbol that is needed from outside."""
    taken: set[str] = set()
    for name in intrinsics:
        if name.startswith(("llvm_", "libm_")):
            symbol = _C_NAMES.get(name[5:], name[5:])
            taken |= {symbol, f"{symbol}f"}
    unnamed = []
    for each in instances.functions.values():
        each.name = attribute(each.function, "import") or attribute(each.function, "export")
        if each.name:
            taken.add(each.name)
        else:
            unnamed.append(each)
    if instances.finish:
        taken.add("main")
    counts: dict[str, int] = {}
    for each in sorted(unnamed, key=lambda each: each.function.is_library):
        wanted = each.name = _readable(instances, each)
        while each.name in taken:
            counts[wanted] = counts.get(wanted, 1) + 1
            each.name = f"{wanted}.{counts[wanted]}"
        taken.add(each.name)


def _readable(instances: Instances, each: Specialised) -> str:
    function, type_args = each.instance
    if not type_args and not function.is_library:
        return function.symbol
    parent = function.parent
    if parent and function.self_type and not function.closure:
        owner = instances.program.concrete(function.self_type, type_args)
        own = type_args[len(parent.generics) :]
        if isinstance(parent, Impl) and parent.bound and function.name in ("fmt", "from"):
            name = f"{owner}.{parent.bound.trait.name}.{function.name}"  # these have many impls
        else:
            name = f"{owner}.{function.name}"
    else:
        name, own = function.symbol, type_args
    name = _applied(name, own)
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 40]}...{name[-37:]}"


def _applied(name: str, args: tuple[Type, ...]) -> str:
    return f"{name}<{', '.join(map(str, args))}>" if args else name
