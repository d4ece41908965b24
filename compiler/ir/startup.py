"""The functions that run before `main` and after it. Two special globals list them, as in LLVM."""

from compiler.ir.nodes import Function, Module
from compiler.ir.types import I32, PTR, struct_type
from compiler.ir.values import ConstAggregate, ConstInt, const_member

CONSTRUCTORS, DESTRUCTORS = LISTS = ("llvm.global_ctors", "llvm.global_dtors")
ENTRY = struct_type([I32, PTR, PTR])  # a priority, a function, and the data that it is for


def constructors(module: Module) -> list[tuple[int, Function]]:
    """Each with its priority, in the order in which they run."""
    return _listed(module, CONSTRUCTORS)


def destructors(module: Module) -> list[tuple[int, Function]]:
    """Each with its priority, lowest first. They run in the reverse of this order."""
    return _listed(module, DESTRUCTORS)


def _listed(module: Module, name: str) -> list[tuple[int, Function]]:
    table = module.globals.get(name)
    entries = table.init.elements if table and isinstance(table.init, ConstAggregate) else ()
    pairs = [(const_member(entry, 0), const_member(entry, 1)) for entry in entries]
    found = [(p.value, f) for p, f in pairs if isinstance(p, ConstInt) and isinstance(f, Function)]
    return sorted(found, key=lambda pair: pair[0])
