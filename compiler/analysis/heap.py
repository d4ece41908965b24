"""What the compiler knows of the collected heap: which calls may collect, and where pointers lie.

docs/internals/runtime.md describes the calls and the descriptors.
"""

from functools import cached_property
from typing import NamedTuple

from compiler.analysis.address_flow import capturing_params
from compiler.ir.layout import Layout
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.types import I32, PTR, ArrayType, StructType, Type, array_type, struct_type
from compiler.ir.values import NULL, Constant, Global, const, const_aggregate, const_bytes

# These return a new object, and change no memory that the program can see.
RETURNS_NEW_OBJECT = frozenset(
    {"rx.alloc"}
    | {f"rx.string.{how}" for how in ("from", "from_bytes", "from_int", "read_line", "take")}
)
ALLOCATES = RETURNS_NEW_OBJECT | {"rx.vec.grow", "rx.string.append", "rx.string.push_bytes"}
COLLECTS = ALLOCATES | {"rx.gc.collect", "rx.gc.poll"}
# The runtime calls these. Its own frames, at both ends of the stack, need stack maps too.
_CALLED_BY_RUNTIME = frozenset({"rx.capture", "main"})

STRING = struct_type([PTR, I32])  # text, capacity
VEC = struct_type([PTR, I32, I32])  # elements, length, capacity


def _declared(module: Module, names: frozenset[str]) -> list[Function]:
    found = (module.functions.get(name) for name in names)
    return [function for function in found if function and not function.blocks]


def uses_collector(module: Module) -> bool:
    """If so, every pointer must stay a `ptr` and inside its object, or the collector loses it."""
    return bool(_declared(module, COLLECTS))


class Collecting:
    """The calls during which a collection can be under way. Make it anew when calls change."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self.functions: set[Function] = set(_declared(module, COLLECTS | _CALLED_BY_RUNTIME))
        if self.functions:
            self._spread(module)

    def __bool__(self) -> bool:
        return bool(self.functions)

    def may_collect(self, instr: Instr) -> bool:
        if instr.op is not Op.CALL:
            return False
        target = instr.args[0]
        return target in self.functions if isinstance(target, Function) else bool(self)

    @cached_property
    def capturing(self) -> set[Local]:
        return capturing_params(self._module)

    def _spread(self, module: Module) -> None:
        """Go from callees to callers. A call through a pointer might reach anything."""
        callers: dict[Function, set[Function]] = {}
        for function in module.definitions():
            for instr in function.instrs():
                if instr.op is Op.CALL:
                    if isinstance(instr.args[0], Function):
                        callers.setdefault(instr.args[0], set()).add(function)
                    else:
                        self.functions.add(function)
        pending = list(self.functions)
        while pending:
            new = callers.get(pending.pop(), set()) - self.functions
            self.functions |= new
            pending += new


class PointerRun(NamedTuple):
    """`number` pointers, the first at `offset`, each `step` bytes after the last."""

    offset: int
    number: int = 1
    step: int = 8


def pointer_runs(layout: Layout, type_: Type) -> list[PointerRun]:
    """Where a value of this type holds pointers, in few runs however long its arrays are."""
    if type_ is PTR:
        return [PointerRun(0, 1, layout.pointer_bytes)]
    if isinstance(type_, ArrayType):
        inner, size = pointer_runs(layout, type_.element), layout.size(type_.element)
        return [run for each in inner for run in _repeated(each, type_.count, size)]
    runs: list[PointerRun] = []
    if isinstance(type_, StructType):
        inside = {field: pointer_runs(layout, field) for field in dict.fromkeys(type_.fields)}
        for index, field in enumerate(type_.fields):
            for run in inside[field]:
                _append(runs, run._replace(offset=run.offset + layout.offset(type_, index)))
    return runs


def _repeated(run: PointerRun, times: int, stride: int) -> list[PointerRun]:
    offset, number, step = run
    if times and number * step == stride:
        return [PointerRun(offset, number * times, step)]
    if number <= times:
        return [PointerRun(offset + i * step, times, stride) for i in range(number)]
    return [PointerRun(offset + i * stride, number, step) for i in range(times)]


def _append(runs: list[PointerRun], run: PointerRun) -> None:
    if runs:
        offset, number, step = runs[-1]
        if step == run.step and offset + number * step == run.offset:
            runs[-1] = PointerRun(offset, number + run.number, step)
            return
    runs.append(run)


def descriptor(module: Module, type_: Type, name: str, line: int, *, array: bool = False) -> Global:
    """The descriptor of the objects that `line` allocates: one `type_`, or an array of them.

    `name` is for people: `Box<T>`, `Vec<T>` and its buffer `[T]`, `String` and its buffer `str`.
    """
    symbol = f"rx.type.{name}.{line}"
    runs = pointer_runs(module.layout, type_)
    stride = module.layout.size(type_) if array else 0
    words = [const(I32, word) for run in runs for word in run]
    fields: list[Constant] = [
        _c_string(module, f"rx.name.{name}", name) if name else NULL,
        *(const(I32, word) for word in (line, stride, len(runs))),
        const_aggregate(array_type(I32, len(words)), words),
    ]
    init = const_aggregate(struct_type(field.type for field in fields), fields)
    known = module.globals.get(symbol)
    if known and known.init is init:
        return known
    symbol = module.unused_name(symbol)
    return module.add_global(Global(symbol, init.type, init, constant=True, align=8))


def _c_string(module: Module, symbol: str, text: str) -> Global:
    init = const_bytes(text.encode() + b"\0")
    known = module.globals.get(symbol)
    return known or module.add_global(Global(symbol, init.type, init, constant=True))
